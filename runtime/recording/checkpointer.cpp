#include "runtime/recording/checkpointer.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "runtime/recording/file_names.hpp"
#include "runtime/recording/frames.hpp"
#include "runtime/simulation/checkpoint.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/progress.hpp"

namespace gcac::run {
namespace {

namespace fs = std::filesystem;

// Whether the cells, and not the program's text, decide how long a step takes.
bool has_open_loop(const Code& step) {
  return std::ranges::any_of(step.instructions, [&](const Instruction& loop) {
    if (loop.op != Op::Loop) return false;
    const Instruction& last = step[loop.operands[1]];
    return last.op != Op::Constant || last.immediate == INT64_MAX;
  });
}

// Most likely, --resume was forgotten.
void keep_later_checkpoint(const std::string& path, std::int64_t generation) {
  const std::optional<std::int64_t> found = generation_of_checkpoint(path);
  if (!found || *found <= generation) return;
  const std::string file = real_path(path), aside = unused_name(file, formatted("generation-{}", *found));
  std::error_code failure;
  // A second name costs no room, and the file keeps its first until the new one is whole.
  fs::create_hard_link(file, aside, failure);
  if (failure) fs::rename(file, aside, failure);
  if (failure)
    throw machine_error("cannot keep {}, which is at generation {}, as {}: {}", path, *found, aside,
                        failure.message());
  note(formatted("{} was at generation {}, so it is kept as {}", path, *found, aside));
}

class Checkpointer : public Recorder {
 public:
  Checkpointer(const Program& program, const Start& start, const RunOptions& options, std::int64_t last)
      : frames_(options.checkpoint, "--checkpoint", options,
                {start.state.generation, last, options.checkpoint_every}, FileKind::Checkpoint),
        steps_(start.steps),
        averages_(start.averages),
        interval_(options.checkpoint_every),
        first_(start.state.generation),
        resume_name_(options.sweep_checkpoint),
        needs_standby_(has_open_loop(program.step)) {
    standbys += int(needs_standby_);
  }
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer() override {
    standbys -= int(needs_standby_);
    drop_standby();
  }

  std::int64_t look(Simulation& simulation) override {
    const std::int64_t generation = simulation.state().generation;
    if (interval_ > 0 && generation > first_ && generation % interval_ == 0) save(simulation);
    return next_multiple(generation, interval_);
  }

  void finish(Simulation& simulation) override { save(simulation); }

  // A step that never ends leaves nothing to save, so a recent state waits beside the checkpoint.
  void prepare(Simulation& simulation) override {
    constexpr double least_seconds = 1, cost_factor = 50;
    if (!needs_standby_ || since_saved_.seconds() < std::max(least_seconds, cost_factor * standbys * cost_))
      return;
    const std::string file = real_path(frames_.at(simulation.state().generation));
    if (std::error_code ignored; fs::exists(file, ignored) && !fs::is_regular_file(file, ignored)) return;
    const std::string standby = formatted("{}.{}-standby.part", file, getpid());
    write(standby, simulation);
    if (standby != standby_) drop_standby();
    standby_ = standby;
    standby_generation_ = simulation.state().generation;
  }

  std::string abandon() override {
    if (!standby_.empty()) {
      const std::string file = frames_.at(standby_generation_);
      if (saved_ < 0) keep_later_checkpoint(file, standby_generation_);
      if (std::error_code failure; fs::exists(file, failure))
        fs::permissions(standby_, fs::status(file, failure).permissions(), failure);
      if (std::rename(standby_.c_str(), real_path(file).c_str()) == 0) saved_ = standby_generation_;
    }
    return saved_ < 0 ? "" : resume_advice(resume_name_.empty() ? frames_.at(saved_) : resume_name_);
  }

 private:
  void save(Simulation& simulation) {
    const std::int64_t generation = simulation.state().generation;
    if (generation == saved_) return;
    const std::string file = frames_.at(generation);
    if (saved_ < 0) keep_later_checkpoint(file, generation);
    write(file, simulation);
    saved_ = generation;
    drop_standby();
  }

  void write(const std::string& file, Simulation& simulation) {
    const Stopwatch watch;
    save_checkpoint(file, simulation, steps_, averages_.get());
    cost_ = watch.seconds();
    since_saved_ = {};
  }

  void drop_standby() {
    if (!standby_.empty()) unlink(standby_.c_str());
    standby_.clear();
  }

  static inline std::atomic<int> standbys = 0;  // The runs that share the time for them.

  Frames frames_;
  std::optional<std::int64_t> steps_;
  std::shared_ptr<const Averages> averages_;
  std::int64_t interval_, first_;
  std::string resume_name_;
  bool needs_standby_;
  std::int64_t saved_ = -1, standby_generation_ = -1;
  std::string standby_;
  Stopwatch since_saved_;
  double cost_ = 0;
};

class Rescuer : public Recorder {
 public:
  explicit Rescuer(const Start& start) : steps_(start.steps), averages_(start.averages) {}

  std::int64_t look(Simulation& /*simulation*/) override { return never; }

  void finish(Simulation& simulation) override {
    if (!simulation.failure() || simulation.failure()->error.status() != Status::Machine) return;
    // The runs of a sweep must not pick one name.
    static std::mutex naming;
    const std::scoped_lock lock(naming);
    const std::string path = unused_name(simulation.program().name + ".npz",
                                         formatted("generation-{}", simulation.state().generation));
    save_checkpoint(path, simulation, steps_, averages_.get());
    note(formatted("the state{} is saved{}", simulation.of_run, resume_advice(path)));
  }

 private:
  std::optional<std::int64_t> steps_;
  std::shared_ptr<const Averages> averages_;
};

}  // namespace

std::unique_ptr<Recorder> rescue_checkpointer(const Start& start) { return std::make_unique<Rescuer>(start); }

std::unique_ptr<Recorder> checkpointer(const Program& program, const Start& start, const RunOptions& options,
                                       std::int64_t last_generation) {
  return std::make_unique<Checkpointer>(program, start, options, last_generation);
}

std::string resume_advice(const std::string& path) { return "; continue with --resume " + shell_word(path); }

}  // namespace gcac::run
