// How a simulation starts and ends, and how its calls take turns.

#include <filesystem>

#include "runtime/simulation/window.hpp"
#include "tools/library/simulation.hpp"

namespace gcac::api {
namespace {

// Short calls leave up to this much work with the engine, so that they share passes and wait for no GPU.
constexpr double unwaited_seconds = 1e-3;

}  // namespace

Started::Started(Program checked, run::Runnable compiled, run::Setup given, const run::Start& start)
    : program(std::move(checked)),
      runnable(std::move(compiled)),
      setup(std::move(given)),
      simulation(*runnable.program, start.state, runnable.make_engine),
      arrays(simulation),
      stepper(simulation, unwaited_seconds) {
  start.fill(simulation);
  for (std::vector<run::NamedFile>* files : {&setup.inputs, &setup.changed_data})
    std::erase_if(*files, [](const run::NamedFile& file) { return file.in_memory != nullptr; });
}

void discard(std::unique_ptr<Started> started) {
  if (!started) return;
  const std::optional<int> gpu = started->arrays.gpu();
  failure_of([&] {
    Call(Context()).perform(gpu.has_value(), [&] {
      if (gpu) failure_of([&] { cuda::Device(*gpu).activate(); });
      started.reset();
    });
  });
}

Simulation::Impl::Impl(const Program& program, const Setup& setup) : context(setup.context) {
  Call(context).perform(context.backend != "cpu", [&] {
    run::SweepOptions options = program.impl().options_for(setup);
    // A pattern gets all the room that a run of the command line can have.
    if (options.resume.empty()) options.steps = max_generation;
    run::Runnable runnable = program.impl().runnable_for(options, context);
    const run::Start start = run::start_of(*runnable.program, options);
    started = std::make_unique<Started>(program, std::move(runnable), options, start);
    gpu = started->arrays.gpu();
    for (const run::NamedFile& input : started->setup.inputs)
      sources.push_back(real_path(split_part(input.path).file));
    if (std::filesystem::exists(program.impl().source.source.name))
      sources.push_back(real_path(program.impl().source.source.name));
  });
}

Simulation::Impl::Impl(std::unique_ptr<Started> running, Context given)
    : context(std::move(given)), started(std::move(running)), gpu(started->arrays.gpu()) {}

Simulation::Impl::~Impl() { discard(std::move(started)); }

std::unique_lock<std::recursive_timed_mutex> Simulation::Impl::wait_for_turn() {
  ++waiting_;
  const std::unique_ptr<std::atomic<int>, void (*)(std::atomic<int>*)> until_served(
      &waiting_, [](std::atomic<int>* count) { --*count; });
  std::unique_lock lock(mutex_, std::try_to_lock);
  while (!lock && !lock.try_lock_for(std::chrono::milliseconds(20))) end_if_interrupted();
  return lock;
}

void Simulation::Impl::perform(const Work& work, bool ends_loan) {
  Call(context).perform(gpu.has_value(), [&] {
    const std::unique_lock turn = wait_for_turn();
    // Only this thread can be here twice, by way of `should_stop`.
    if (is_busy_) throw call_error("the simulation is in the middle of another call");
    if (started->loan && !ends_loan)
      throw call_error("field {} is lent, and the simulation waits until it is back",
                       started->simulation.program()[started->loan->field].name);
    is_busy_ = true;
    const std::unique_ptr<bool, void (*)(bool*)> until_the_end(&is_busy_, [](bool* busy) { *busy = false; });
    ++calls;
    work(started->simulation);
  });
}

bool Simulation::Impl::perform_when_free(const Context& viewer, const std::function<void()>& work) {
  if (waiting_ > 0) return false;
  const std::unique_lock turn(mutex_, std::try_to_lock);
  if (!turn || started->loan) return false;
  Call(viewer).perform(gpu.has_value(), work);
  return true;
}

FieldId Simulation::Impl::field_as_array(const std::string& name) const {
  const FieldId id = program().field_named(name);
  run::warn_of_cells_outside(started->simulation, "the array of " + started->simulation.program()[id].name);
  return id;
}

std::int64_t Simulation::Impl::generation_after(std::int64_t steps) const {
  return started->simulation.state().generation + within("the number of steps", steps, 0, max_generation);
}

void Simulation::Impl::take_steps(run::Recording& recording, std::int64_t every, std::int64_t last,
                                  bool may_batch) const {
  run::Supervisor nobody;
  started->stepper.prepare(may_batch ? started->runnable.batch_kernel.get() : nullptr, every, last);
  recording.take_steps(started->stepper, nobody);
}

}  // namespace gcac::api
