#include "tests/differ/check.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "compiler/codegen/compile.hpp"
#include "compiler/interp/interpreter.hpp"
#include "compiler/sema/analyze.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/process.hpp"
#include "tests/differ/dice.hpp"
#include "tests/differ/endless_check.hpp"
#include "tests/differ/machines.hpp"
#include "tests/differ/trial.hpp"

namespace gcac::differential {
namespace {

// In interpreted instructions.
constexpr double small_budget = 6e5, medium_budget = 6e6, large_budget = 2e8;

// The line of a compiler's report that says the most.
std::string gist_of(const std::string& report) {
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);)
    if (line.find("error") != line.npos) return line;
  return report.substr(0, report.find('\n'));
}

// A file on disk could not be started while another thread's child still held it open for writing.
Finished run_from_memory(const std::string& executable, std::vector<std::string> arguments) {
  const int file = memfd_create("standalone", MFD_CLOEXEC);
  ensure(write(file, executable.data(), executable.size()) == std::ssize(executable),
         "memory can be written");
  arguments.insert(arguments.begin(), formatted("/proc/self/fd/{}", file));
  Finished finished = run_program(arguments);
  close(file);
  return finished;
}

// What only some plans of a strategy have.
std::vector<std::string> features_of(const Plan& plan) {
  std::vector<std::string> features;
  if (!plan.parameters.empty()) features.emplace_back("small parameters");
  if (std::ranges::any_of(plan.parameters, &ParameterRange::is_exact))
    features.emplace_back("exact parameters");
  if (plan.source.find("of_colour_") != std::string::npos) features.emplace_back("skipped colours");
  if (std::ranges::any_of(plan.storage, &Storage::is_odd)) features.emplace_back("odd fields");
  if (!plan.timers.empty()) features.emplace_back("timers");
  if (!plan.tables.empty()) features.emplace_back("tables of parameters");
  if (std::ranges::any_of(plan.rules, [](const RulePlan& rule) { return rule.tile.has_value(); }))
    features.emplace_back("tiles in shared memory");
  for (const RulePlan& rule : plan.rules)
    if (rule.fold == RulePlan::Fold::Histogram)
      features.emplace_back(rule.cells_per_thread == prelude::packet_cells ? "histograms of planes"
                                                                           : "histograms");
  if (plan.source.find("Magnitudes magnitudes") != std::string::npos)
    features.emplace_back("overlapped trips");
  for (const Chain& chain : plan.chains) {
    if (chain.strips() == nullptr) continue;
    if (chain.strips()->deep_tile.warps > 1) features.emplace_back("tiles of several warps");
    for (const Observation& observation : chain.strips()->observations)
      features.emplace_back(observation.fold ? "folds in passing" : "reads in passing");
  }
  return features;
}

// One compiled form of the program.
struct Form {
  std::string name;
  Module module;
  std::map<std::size_t, std::string> images;  // By plan, once a trial has needed it.
  std::map<std::size_t, std::string> batch_images;
  std::map<std::size_t, std::shared_ptr<Variant>> variants;  // By plan.
};

bool has_running_sums(const Module& module) {
  return std::ranges::any_of(module.program.grids,
                             [](const Grid& grid) { return grid.is_hidden() && !grid.is_tally; });
}

Tuning drawn_tuning(Dice& dice) {
  Tuning tuning;
  for (const KnobValues& one : knobs())
    if (one.knob == &Tuning::steps || dice.one_in(2))
      tuning.*one.knob =
          one.tried.empty() ? dice.among({3, 3000}) : one.tried[dice.below(std::ssize(one.tried))];
  return tuning;
}

class Checker {
 public:
  Checker(const ir::Unit& unit, std::int64_t seed, const Settings& settings, Verdict& verdict)
      : unit_(unit), seed_(seed), settings_(settings), verdict_(verdict) {}

  void run() {
    if (std::ranges::any_of(unit_.program.grids, &Grid::is_endless))
      return check_endless(unit_, seed_, settings_, verdict_, doing_);
    Dice dice(seed_, "forms");
    const bool tries_general = dice.one_in(8), tries_standalone = dice.one_in(8);
    for (const Target target : settings_.targets) add_forms(target, tries_general);
    // Breaking a guard costs a second compilation.
    const bool breaks_guards = dice.one_in(3);
    for (const Form& form : forms_)
      if (!breaks_guards && form.module.plans.size() > 1) guards_ = form.module.plans[0].storage;
    for (int number = settings_.first_trial; number <= settings_.last_trial; ++number) {
      verdict_.trial = number;
      if (number >= interpreted_trials && forms_.size() == 1) break;
      const std::optional<Trial> trial = trial_numbered(number);
      if (!trial) continue;
      compare(*trial, number < interpreted_trials);
      if (number == 0 && tries_standalone && !settings_.standalone_runtime.empty())
        for (Form& form : forms_) compare_standalone(form, *trial);
    }
  }

  // What was being done last.
  const std::string& doing() const { return doing_; }

 private:
  void add_forms(Target target, bool tries_general) {
    const std::string name = doing_ = backend_name(target);
    forms_.push_back({name, codegen::compile(unit_, target)});
    if (Dice dice(seed_, "tuning"); dice.one_in(forms_.back().module.plans[0].chains.empty() ? 4 : 2))
      add_variants(forms_.back(), drawn_tuning(dice));
    if (!tries_general && !has_running_sums(forms_.back().module)) return;
    Module general = codegen::compile(unit_, target, true);
    if (general.plans[0].source == forms_.back().module.plans[0].source) return;
    forms_.push_back({name + " --strategy general", std::move(general)});
  }

  void add_variants(Form& form, const Tuning& tuning) {
    doing_ = formatted("{} --schedule {}", form.name, tuning_text(tuning));
    for (Plan& plan : codegen::compile(unit_, form.module.target, false, tuning).plans)
      for (std::size_t index = 0; index < form.module.plans.size(); ++index)
        if (has_same_guard(plan, form.module.plans[index]))
          form.variants[index] = std::make_shared<Variant>(Variant{tuning, plan});
  }

  // As the autotuner does, it goes to and fro between a variant and the module's own plan.
  void change_schedule(Form& form, Rescheduling& engine, Dice& dice) {
    const auto found = form.variants.find(engine.situation().plan);
    if (found == form.variants.end() || dice.one_in(3)) return engine.reschedule(nullptr);
    Variant& variant = *found->second;
    if (variant.image.empty())
      variant.image = machine_code(variant.plan.source, form.module.target, settings_);
    engine.reschedule(found->second);
    if (variant.plan.source != engine.own_plan().source)
      verdict_.exercised.insert(formatted("{} tuned kernels", backend_name(form.module.target)));
  }

  const std::string& image_of(Form& form, std::size_t plan, bool of_batch = false) {
    auto& images = of_batch ? form.batch_images : form.images;
    if (const auto found = images.find(plan); found != images.end()) return found->second;
    const std::string& source =
        of_batch ? form.module.plans[plan].batch.value().source : form.module.plans[plan].source;
    return images[plan] = machine_code(source, form.module.target, settings_);
  }

  std::optional<Trial> trial_numbered(int number) const {
    const bool exchanges = std::ranges::any_of(forms_, [](const Form& form) {
      return std::ranges::count(form.module.plans[0].strategies, strategy::exchanges) > 0;
    });
    const double budget = number < small_trials         ? small_budget
                          : number < interpreted_trials ? medium_budget
                                                        : large_budget;
    // A wide neighborhood would leave the budget only a few cells.
    const double scale = has_running_sums(forms_[0].module) ? 4 : 1;
    std::optional<Trial> trial =
        draw_trial(unit_, seed_ * all_trials + number, scale * budget, exchanges && number >= small_trials);
    if (trial) trial->guards = guards_;
    return trial;
  }

  Trace interpret(const Trial& trial) {
    doing_ = "the interpreter";
    return run_trial(unit_.program, trial,
                     [&](const State& state) { return interp::make_interpreter(unit_, state); });
  }

  Trace execute(Form& form, Trial trial, bool in_batch) {
    const Module& module = form.module;
    doing_ =
        formatted("{}{} {}{}", form.name, in_batch ? " in a batch" : "",
                  joined(arguments_of(unit_.program, trial), " "), trial.loads ? ", with fields loaded" : "");
    if (!trial.changes.empty())
      doing_ += formatted(", with parameters changed at generation {}", trial.pause);
    if (!form.variants.empty()) {
      doing_ += ", at times with --schedule " + tuning_text(form.variants.begin()->second->tuning);
      trial.is_sliced = true;
    }
    Dice schedules(trial.seed, "schedules");
    std::size_t last_plan = 0;
    const std::shared_ptr<Device> device = device_for(module.target, trial.threads);
    BatchKernel batch(module, device, [&](std::size_t plan) { return image_of(form, plan, true); });
    Trace trace = run_trial(
        module.program, trial,
        [&](const State& state) {
          return make_engine(
              module, device, [&](std::size_t plan) { return image_of(form, last_plan = plan); }, state);
        },
        in_batch ? &batch : nullptr,
        [&](Engine& engine) { change_schedule(form, *rescheduling_of(engine), schedules); });
    verdict_.exercised.insert(form.name + (in_batch ? " in a batch" : ""));
    const auto note = [&](const std::string& what) {
      verdict_.exercised.insert(formatted("{} {}", backend_name(module.target), what));
    };
    if (form.name == backend_name(module.target)) std::ranges::for_each(trace.strategies, note);
    if (!trial.changes.empty()) note("changed parameters");
    if (trace.used_hidden_grids) note("running sums");
    if (!module.program.tallies.empty()) note("tallies");
    if (!trace.failure.empty()) note("failed checks");
    if (!trace.printed.empty()) note("prints");
    if (module.plans.size() > 1)
      note(last_plan + 1 < module.plans.size() ? "inferred invariants" : "invariants broken by a load");
    std::ranges::for_each(features_of(module.plans[last_plan]), note);
    return trace;
  }

  void compare(const Trial& trial, bool interprets) {
    std::optional<Trace> expected;
    if (interprets) expected = interpret(trial);
    for (Form& form : forms_)
      for (const bool in_batch : {false, true}) {
        if (in_batch && !form.module.plans[0].batch) continue;
        Trace trace = execute(form, trial, in_batch);
        if (!expected)
          expected = std::move(trace);
        else if (const auto found = difference(unit_.program, *expected, trace))
          throw Disagreement(*found);
      }
  }

  void compare_standalone(Form& form, Trial trial) {
    trial.loads = false;
    trial.changes.clear();
    trial.every = 1;
    const Trace expected = interpret(trial);
    // It has no row for generation 0, where the command line may fail first.
    if (!expected.failure.empty() || unit_.program.observe.has(Op::Require)) return;
    std::vector<std::string> rows = expected.rows;
    rows.pop_back();
    const Target target = form.module.target;
    std::vector<std::string> command = arguments_of(unit_.program, trial);
    command.insert(command.begin(), {"--backend", backend_name(target)});
    doing_ = "standalone " + joined(command, " ");
    // With nothing loaded, one plan serves the whole run.
    const std::vector<Plan>& plans = form.module.plans;
    const std::size_t plan =
        first_plan(form.module, configure(form.module.program, trial.parameters, 0).variables);
    Images images{std::string(cpu::levels()[0].march), device_for(target, 1)->sm(), false,
                  std::vector<std::string>(plans.size()), std::vector<std::string>(plans.size())};
    // It tries a GPU with the first.
    images.plans[0] = image_of(form, 0);
    images.plans[plan] = image_of(form, plan);
    if (plans[plan].batch) images.batches[plan] = image_of(form, plan, true);
    const Finished finished = run_from_memory(
        with_bundle(read_file(settings_.standalone_runtime, 1 << 30), {{form.module}, {images}}), command);
    if (finished.status != 0) throw std::runtime_error(finished.err);
    if (!unit_.program.observations.empty() && !finished.out.ends_with("\n" + joined(rows, "\n") + "\n"))
      throw Disagreement("its rows are not the interpreter's");
    verdict_.exercised.insert(formatted("{} standalone", backend_name(target)));
  }

  const ir::Unit& unit_;
  std::int64_t seed_;
  const Settings& settings_;
  Verdict& verdict_;
  std::vector<Form> forms_;
  std::vector<Storage> guards_;
  std::string doing_;
};

}  // namespace

Verdict check(const std::string& source, std::int64_t seed, const Settings& settings) {
  Verdict verdict;
  ir::Unit unit;
  try {
    unit = sema::analyze({"drawn.rule", source});
  } catch (const std::exception& failure) {
    return {.fault = "refused: " + gist_of(failure.what())};
  }
  if (!Dice(seed, "expects").one_in(3)) unit.expected_parameters = draw_expected(unit.program, seed);
  Checker checker(unit, seed, settings, verdict);
  try {
    checker.run();
  } catch (const Disagreement& failure) {
    verdict.fault = formatted("differs: {} ({})", failure.what(), checker.doing());
  } catch (const std::exception& failure) {
    verdict.fault = formatted("throws: {} ({})", gist_of(failure.what()), checker.doing());
  }
  return verdict;
}

}  // namespace gcac::differential
