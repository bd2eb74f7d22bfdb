#include <thread>

#include "compiler/driver/golly_line.hpp"
#include "compiler/driver/swept_runnables.hpp"
#include "runtime/jit/tools.hpp"
#include "runtime/recording/checkpointer.hpp"
#include "runtime/recording/outputs.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/process.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/run_call.hpp"
#include "tools/gcac/runner/execute.hpp"
#include "tools/gcac/runner/interrupt.hpp"
#include "tools/viewer/pace.hpp"
#include "tools/viewer/viewer.hpp"

namespace gcac {
namespace {

struct PlayCall : RunCall {
  viewer::Options viewer;
  std::int64_t port = 0;
  bool leaves_browser = false;
};

Option& option_named(Command& command, std::string_view names) {
  return *std::ranges::find(command.options, names, &Option::names);
}

void also_take(Option& option, std::function<void(const std::string&)> more) {
  option.take = [take = option.take, more = std::move(more)](const std::string& text) {
    take(text);
    more(text);
  };
}

// Takes those of `run`, less the ones that are about many runs or about a run's result.
void add_play_options(Command& command, PlayCall& call) {
  command.integer("--port", call.port, {1, UINT16_MAX},
                  "Listen on this port of 127.0.0.1 (default: any that is free)");
  command.flag("--no-browser", call.leaves_browser, "Only print the URL");
  command.flag("--paused", call.viewer.paused, "Do not start when the page opens");
  add_run_options(command, call);
  std::erase_if(command.options, [](const Option& option) {
    constexpr std::string_view of_run_alone[] = {"--sweep",          "--runs",          "--mpi",  "--watch",
                                                 "--until-periodic", "--average-after", "--stats"};
    return std::ranges::count(of_run_alone, option.names) > 0;
  });
  option_named(command, "FILE").help += " (default: the gallery)";
  option_named(command, "--steps").help = "Pause at this generation";
  option_named(command, "--every").help =
      "Steps a frame, of the page and of films (default: as the program says, else 1)";
  option_named(command, "--fps").help = "Frames a second of the page (default 30) and of films (20)";
  option_named(command, "-q,--quiet").help = "Show notes and warnings only in the page";
  also_take(option_named(command, "--fps"), [&](const std::string& /*text*/) {
    call.viewer.frames_per_second = call.run.pictures.frames_per_second;
  });
  also_take(option_named(command, "--table"),
            [&](const std::string& text) { call.viewer.table_options.push_back(text); });
}

void start_first_run(PlayCall& call) {
  run::Options& options = call.run;
  auto [source, unit] = checked_program(call);
  if (!source.is_translation) check_golly_line(unit);
  run::refuse_contradictions(unit.program, options);
  const auto program =
      std::make_shared<const api::Program::Impl>(api::Program::Impl{call.compile, source, "", unit});
  run::read_patterns(options);
  run::Runnable runnable =
      runnable_for_runs(std::move(unit), source, call.compile, options.backend, options, false, true);
  run::Setup setup = options;
  // A pattern gets all the room that a run can have.
  if (setup.resume.empty() && !setup.steps) setup.steps = max_generation;
  run::Start start = run::start_of(*runnable.program, setup);
  if (setup.resume.empty()) start.steps = options.steps;
  viewer::Options& viewer = call.viewer;
  if (options.steps) viewer.last_generation = *options.steps;
  if (!options.checkpoint.empty())
    viewer.recorders.push_back(run::checkpointer(*runnable.program, start, options, viewer.last_generation));
  run::add_outputs(*runnable.program, start.state, options, viewer.last_generation, viewer.recorders);
  viewer.simulation = std::make_shared<api::Simulation::Impl>(
      std::make_unique<api::Started>(api::Program(program), std::move(runnable), setup, start),
      viewer.backend);
}

void refuse_options_of_a_program(const PlayCall& call) {
  const run::Options& options = call.run;
  const sema::Options& overrides = call.compile.overrides;
  if (options.steps ||
      !(options.inputs.empty() && options.outputs.empty() && options.parameter_files.empty() &&
        options.resume.empty() && options.checkpoint.empty() && options.changes.empty() &&
        overrides.definitions.empty() && overrides.boundaries.empty()))
    throw call_error("the gallery takes no files, --steps, -D or --boundary; give a program too");
}

bool has_desktop() {
  const auto is_set = [](const char* name) { return !jit::environment(name).empty(); };
  // Over SSH, a browser here would be drawn through the connection.
  return (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) && !is_set("SSH_CONNECTION");
}

void play(PlayCall& call) {
  viewer::Options& options = call.viewer;
  const BackendOptions& backend = call.run.backend;
  options.backend = {backend.backend, int(backend.device), int(backend.threads)};
  options.port = int(call.port);
  options.pictures = call.run.pictures;
  options.has_gallery = true;
  options.compile = call.compile;
  if (call.run.every > 0) options.steps_a_frame = std::min(double(call.run.every), viewer::Pace::fastest);
  if (!call.run.quiet) options.tell = [](const std::string& line) { console().tell(line); };
  if (call.compile.file.empty() && call.compile.rule.empty()) {
    refuse_options_of_a_program(call);
    options.setup = call.run;
  } else {
    start_first_run(call);
  }
  run::catch_interrupts();
  viewer::Viewer viewer(std::move(options));
  print(viewer.url() + "\n");
  if (!call.run.quiet)
    console().tell(has_desktop() ? "Ctrl-C ends it."
                                 : formatted("Open that in a browser. From another machine, first run `ssh "
                                             "-L {0}:127.0.0.1:{0} THIS-HOST`. Ctrl-C ends it.",
                                             viewer.port()));
  // In a session of its own, so that Ctrl-C does not close the browser. If it fails, the URL is still there.
  if (has_desktop() && !call.leaves_browser)
    failure_of([&] { run_program({"setsid", "--fork", "xdg-open", viewer.ticket()}); });
  while (!console().interrupted()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  viewer.close();
}

}  // namespace

Command play_command() {
  Command command("play", "Show a run live in the browser, with sliders, a brush and its rule");
  auto& call = command.settings<PlayCall>();
  add_play_options(command, call);
  command.action = [&call] { play(call); };
  return command;
}

}  // namespace gcac
