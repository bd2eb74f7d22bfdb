#include "tools/gcac/runner/processes.hpp"

#include <omp.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "runtime/cpu/memory.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/mpi/launcher.hpp"
#include "runtime/mpi/split_engine.hpp"
#include "runtime/support/progress.hpp"
#include "runtime/support/serial.hpp"
#include "tools/gcac/runner/interrupt.hpp"

namespace gcac::run {
namespace {

using mpi::World;

// What a process tells the leader of its share of a sweep.
enum class SweepEvent : std::uint8_t { Row, Steps, End, Totals };

std::vector<std::int64_t> share_of(const Runs& runs, const World& world) {
  std::vector<std::int64_t> own;
  for (std::int64_t run = world.rank(); run < runs.list().size(); run += world.size()) own.push_back(run);
  return own;
}

[[noreturn]] void follow_sweep(World& world, const Runnable& runnable, const Options& options) {
  // Not before the leader has checked the runs, so that nothing is written for a call that it refuses.
  world.broadcast("");
  Runs runs(runnable, options, signal_supervisor());
  std::mutex mutex;
  std::string events;
  Stopwatch since_sent;
  const auto tell = [&](const auto& add) {
    const std::scoped_lock lock(mutex);
    add();
    if (since_sent.seconds() < 0.1) return;
    since_sent = {};
    world.send(0, std::exchange(events, ""));
    // The leader sends only its goodbye, or that it was interrupted.
    if (world.has_arrived(0)) console().interrupt();
  };
  const auto add_rows = [&](std::int64_t run, const std::vector<Row>& rows) {
    tell([&] {
      for (const Row& row : rows) {
        put(events, SweepEvent::Row, run, row.generation);
        put(events, row.values);
      }
    });
  };
  const Totals totals = runs.perform(
      share_of(runs, world),
      {add_rows, [&](std::int64_t steps) { tell([&] { put(events, SweepEvent::Steps, steps); }); },
       [&](std::int64_t run) { tell([&] { put(events, SweepEvent::End, run); }); }});
  put(events, SweepEvent::Totals, totals.runs, totals.updates, totals.run_seconds);
  world.send(0, events);
  if (console().interrupted() && !world.has_arrived(0)) throw Error(Status::Interrupted, "interrupted");
  while (true) world.receive(0);
}

// Passes the other processes' events on to the leader's listener.
class SweepCollector {
 public:
  SweepCollector(World& world, const RunsListener& listener) : world_(world), listener_(listener) {
    for (int other = 1; other < world.size(); ++other) working_.push_back(other);
  }

  // Returns whether all have finished.
  bool read() {
    const std::scoped_lock lock(mutex_);
    if (console().interrupted() && !std::exchange(has_interrupted_, true))
      for (const int other : working_) world_.send(other, "interrupted");
    std::erase_if(working_, [&](int other) {
      while (world_.has_arrived(other))
        if (pass_on(world_.receive(other))) return true;
      return false;
    });
    return working_.empty();
  }

  Totals with_others(Totals own) const {
    own.runs += others_.runs;
    own.updates += others_.updates;
    own.run_seconds = std::max(own.run_seconds, others_.run_seconds);
    return own;
  }

 private:
  // Returns whether it was that process's last.
  bool pass_on(const std::string& message) {
    for (Unpacker events(message); !events.empty();) {
      const auto kind = events.take<SweepEvent>();
      const auto number = events.take<std::int64_t>();
      if (kind == SweepEvent::Row)
        listener_.rows(number, {{events.take<std::int64_t>(), events.take<std::vector<Bits>>()}});
      if (kind == SweepEvent::Steps) listener_.progress(number);
      if (kind == SweepEvent::End) listener_.end(number);
      if (kind != SweepEvent::Totals) continue;
      others_ = with_others(
          {.runs = number, .updates = events.take<double>(), .run_seconds = events.take<double>()});
      return true;
    }
    return false;
  }

  World& world_;
  const RunsListener& listener_;
  std::mutex mutex_;
  std::vector<int> working_;
  Totals others_;
  bool has_interrupted_ = false;
};

}  // namespace

int run_on_processes(Command (*describe)(), int count, const char* const* arguments) {
  const std::optional<Error> failure = try_command_line(describe, count, arguments);
  // A wrong call fails before the job is joined, and is still to be reported once.
  const bool asks_for_mpi = std::count(arguments, arguments + count, std::string_view("--mpi")) > 0;
  if (failure && asks_for_mpi && failure->status() != Status::Machine && mpi::launched().size > 1)
    failure_of([] { World::get(); });
  if (World::exists()) return int(World::get().close(failure, report));
  if (failure) report(*failure);
  return int(failure ? failure->status() : Status::Done);
}

void share_machine(Options& options) {
  if (!options.mpi) return;
  const World& world = World::get();
  BackendOptions& backend = options.backend;
  if (backend.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr)
    omp_set_num_threads(std::clamp(omp_get_num_procs() / world.cores().count, 1,
                                   cpu::default_threads(world.machine().count)));
  const int gpus = backend.backend == "cuda" || backend.backend == "auto" ? cuda::device_count() : 0;
  if (backend.device < gpus) backend.device = (backend.device + world.machine().before) % gpus;
}

Runnable lead_or_follow(const Runnable& runnable, const Options& options) {
  if (!options.mpi) return runnable;
  World& world = World::get();
  if (!options.is_sweep() && runnable.program->plane)
    throw call_error("--mpi splits only a bounded grid; give --size for a pattern, or another --boundary");
  if (!options.is_sweep() && !runnable.make_slab_engine)
    throw call_error("--mpi splits a grid only for --backend cpu or cuda");
  if (options.is_sweep()) cpu::keep_to_share(world.machine().count);
  world.require_same(runnable.program->identity, "programs");
  if (!world.leads()) {
    // It is the leader that decides where an interrupted run ends.
    catch_interrupts();
    if (options.is_sweep()) follow_sweep(world, runnable, options);
    mpi::follow(world, *runnable.program, runnable.make_slab_engine);
  }
  if (options.is_sweep()) return runnable;
  return {.program = runnable.program,
          .make_engine =
              [&world, &runnable](const State& state) {
                return mpi::lead(world, *runnable.program, runnable.make_slab_engine, state);
              },
          .compile_seconds = runnable.compile_seconds};
}

Totals lead_sweep(Runs& runs, const RunsListener& listener) {
  World& world = World::get();
  world.broadcast("");
  SweepCollector collector(world, listener);
  RunsListener own = listener;
  own.progress = [&](std::int64_t steps) {
    listener.progress(steps);
    collector.read();
  };
  const Totals totals = runs.perform(share_of(runs, world), own);
  World::wait([&] { return collector.read(); });
  return collector.with_others(totals);
}

}  // namespace gcac::run
