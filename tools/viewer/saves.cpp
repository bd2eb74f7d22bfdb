#include "tools/viewer/saves.hpp"

#include <cfloat>
#include <cstring>
#include <filesystem>

#include "runtime/recording/file_names.hpp"
#include "runtime/render/painter.hpp"
#include "runtime/simulation/checkpoint.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/temporary_folder.hpp"

namespace gcac::viewer {
namespace {

// A small grid is zoomed towards this.
constexpr std::int64_t saved_side = 1024;

// The file lives only as long as its response, and is named as in "life-100.png".
Response response_of_file(const Session& session, const char* extension,
                          const std::function<void(const std::string& path)>& write) {
  const TemporaryFolder folder;
  const std::string path = folder.path(formatted("saved.{}", extension)),
                    name = formatted("{}-{}.{}", session.simulation().program().name,
                                     session.simulation().state().generation, extension);
  write(path);
  std::FILE* const file = std::fopen(path.c_str(), "rbe");
  if (file == nullptr) throw machine_error("cannot read {}: {}", path, std::strerror(errno));
  return {.type = "application/octet-stream",
          .file = {file, std::fclose},
          .headers = {{"Content-Disposition", formatted("attachment; filename=\"{}\"", name)}}};
}

// Those that were given, but for what a pattern gives by itself.
std::vector<std::string> parameter_words(const Session& session) {
  const Program& program = session.simulation().program();
  const State& state = session.simulation().state();
  // A size would give such a rule a bounded grid.
  const bool takes_size = !(program.plane && session.started().program.impl().source.is_translation);
  std::vector<std::string> words;
  for (const VariableId id : run::settable_parameters(program)) {
    const std::string& name = program[id].name;
    if (state.given[id.index] && name != patterns::phase_parameter &&
        (takes_size || (name != "width" && name != "height")))
      words.insert(words.end(),
                   {"-p", run::shell_word(name + "=" + typed_text(program[id].type, state[id][0]))});
  }
  return words;
}

}  // namespace

Response saved_picture(Session& session, const Query& query) {
  Simulation& simulation = session.simulation();
  const run::Subject subject = run::find_subject(simulation.program(), query.text("subject"));
  const Coordinates extents = extents_of(simulation.program(), simulation.state(), subject);
  run::PictureOptions options = session.options.pictures;
  if (!options.zoom)
    options.zoom =
        simulation.program().plane
            ? run::PictureOptions::fitted_zoom
            : std::clamp<std::int64_t>(saved_side / std::max({extents[0], extents[1], std::int64_t(1)}), 1,
                                       run::PictureOptions::most_zoom);
  options.slice = query.integer("z", simulation.program().plane ? -Query::farthest : 0, Query::farthest);
  options.range.reset();
  if (query.has("low"))
    options.range = {query.real("low", -DBL_MAX, DBL_MAX), query.real("high", -DBL_MAX, DBL_MAX)};
  const io::Picture picture = run::still_picture(simulation, subject, options);
  return response_of_file(session, "png", [&](const std::string& path) { io::write_png(path, picture); });
}

Response saved_pattern(Session& session, const std::string& field) {
  Simulation& simulation = session.simulation();
  const FieldId id = run::find_field(simulation.program(), field);
  run::check_pattern_output(simulation.program(), id, "pattern.rle");
  return response_of_file(session, "rle",
                          [&](const std::string& path) { run::save_pattern(simulation, id, path, false); });
}

Response saved_observations(Session& session) {
  session.observe(true);
  return response_of_file(session, "csv",
                          [&](const std::string& path) { write_file(path, session.series.csv()); });
}

Response saved_checkpoint(Session& session) {
  return response_of_file(session, "npz", [&](const std::string& path) {
    run::save_checkpoint(path, session.simulation(), std::nullopt);
  });
}

std::string saved_rule_name(const Session& session) {
  const Program& program = session.simulation().program();
  if (!session.is_edited) return program.name + ".rule";
  const std::string name = program.name + "-edited.rule";
  return std::filesystem::path(program.file).filename() == name ? program.name + "-edited-again.rule" : name;
}

std::string run_command(const Session& session) {
  const api::Program::Impl& program = session.started().program.impl();
  const CompileOptions& options = program.options;
  std::vector<std::string> words = {"gcac", "run"};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, run::shell_word(value)});
  };
  if (options.text || !options.file.empty())
    words.push_back(options.text          ? saved_rule_name(session)
                    : options.file == "-" ? "-"
                                          : run::shell_word(options.file));
  if (!options.rule.empty()) add("--rule", options.rule);
  for (const auto& [name, value] : options.overrides.definitions) add("-D", name + "=" + value);
  if (!options.overrides.boundaries.empty()) add("--boundary", boundaries_text(options.overrides.boundaries));
  std::ranges::copy(parameter_words(session), std::back_inserter(words));
  for (const run::NamedFile& input : session.started().setup.inputs)
    if (!input.path.empty() && !(program.source.is_pattern && input.path == options.file))
      add("-i", input.name.empty() ? input.path : input.name + "=" + input.path);
  for (const std::string& style : session.options.table_options) add("--table", style);
  const State& state = session.simulation().state();
  if (state.seed != 0) add("--seed", std::to_string(state.seed));
  add("--steps", std::to_string(state.generation));
  return joined(words, " ");
}

}  // namespace gcac::viewer
