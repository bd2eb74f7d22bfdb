// Programs are checked in a copy of this process, since a fault may be a crash, and a GPU that has met one is
// lost to its process. This worker reports in lines, each a seed and then "begin", "saw WHAT",
// "fault TRIAL TEXT" or "end". It has many threads, because processes that share a GPU wait long for their
// turns.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <map>
#include <sstream>
#include <thread>

#include "runtime/cuda/device.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/own_binary.hpp"
#include "runtime/support/process.hpp"
#include "runtime/support/progress.hpp"
#include "tests/differ/check.hpp"
#include "tests/differ/generator.hpp"
#include "tests/differ/shrink.hpp"
#include "tools/gcac/options/command.hpp"

namespace gcac::differential {
namespace {

// A worker that starts no program for this long has hung. When time is up, those under way get a little more.
constexpr double patience_seconds = 300, grace_seconds = 2;
// Failures are printed after each batch, which is this many programs for each thread.
constexpr std::int64_t batch_turns = 64;

struct Call {
  std::string file;
  std::string backend = "cpu";
  std::int64_t seed = 1, count = 1, jobs = std::max(1U, std::thread::hardware_concurrency());
  std::optional<std::int64_t> trial;
  double seconds = 1e9;
  bool sanitizes = false, prints = false, shrinks = false, is_worker = false;
};

std::string source_for(const Call& call, std::int64_t seed) {
  return call.file.empty() ? generate_program(seed) : read_text(call.file, 1 << 22);
}

Settings settings_of(const Call& call) {
  Settings settings{.targets = {}, .sanitizes = call.sanitizes};
  if (call.backend != "cuda") settings.targets.push_back(Target::Cpu);
  if (call.backend != "cpu") settings.targets.push_back(Target::Cuda);
  if (call.trial) settings.first_trial = settings.last_trial = int(*call.trial);
  if (!call.sanitizes) settings.standalone_runtime = find_helper_program("gcac-standalone");
  return settings;
}

void leave_if_gpu_is_lost() {
  try {
    cuda::Device().synchronize();
  } catch (const std::exception&) {
    _exit(1);
  }
}

void work(const Call& call) {
  // The compiler that this process starts needs no sanitizer.
  if (call.sanitizes) unsetenv("LD_PRELOAD");
  const Stopwatch watch;
  std::atomic<std::int64_t> next_seed = call.seed;
  const auto take_seeds = [&] {
    for (std::int64_t seed = 0;
         watch.seconds() < call.seconds && (seed = next_seed++) < call.seed + call.count;) {
      print(formatted("{} begin\n", seed));
      alarm(unsigned(std::min(patience_seconds, call.seconds - watch.seconds() + grace_seconds)));
      const Verdict verdict = check(source_for(call, seed), seed, settings_of(call));
      std::string lines;
      for (const std::string& what : verdict.exercised) lines += formatted("{} saw {}\n", seed, what);
      if (verdict.fault) lines += formatted("{} fault {} {}\n", seed, verdict.trial, *verdict.fault);
      print(formatted("{}{} end\n", lines, seed));
      if (verdict.fault && call.backend != "cpu") leave_if_gpu_is_lost();
    }
  };
  std::vector<std::future<void>> jobs(std::min(call.jobs, call.count));
  for (auto& job : jobs) job = std::async(std::launch::async, take_seeds);
  for (auto& job : jobs) job.get();
}

std::vector<std::string> worker_command(const Call& call) {
  std::vector<std::string> command = {std::filesystem::read_symlink("/proc/self/exe"),
                                      "--worker",
                                      "--backend=" + call.backend,
                                      formatted("--seed={}", call.seed),
                                      formatted("--count={}", call.count),
                                      formatted("--jobs={}", call.jobs),
                                      formatted("--seconds={}", call.seconds)};
  if (call.trial) command.push_back(formatted("--trial={}", *call.trial));
  if (call.sanitizes) command.emplace_back("--sanitize");
  if (!call.file.empty()) command.insert(command.end(), {"--", call.file});
  return command;
}

// What became of the seeds that a worker began.
struct Batch {
  std::map<std::int64_t, Verdict> verdicts;
  std::set<std::int64_t> unfinished;
  std::optional<std::string> accident;  // Why they are, unless time was up.
};

Batch ask_worker(const Call& call) {
  const Stopwatch watch;
  const Finished finished = run_program(worker_command(call));
  Batch batch;
  std::istringstream lines(finished.out);
  std::int64_t seed = 0;
  for (std::string word, text; lines >> seed >> word;) {
    if (word == "fault") lines >> batch.verdicts[seed].trial;
    std::getline(lines, text);
    if (word == "begin") batch.unfinished.insert(seed);
    if (word == "saw") batch.verdicts[seed].exercised.insert(text.substr(1));
    if (word == "fault") batch.verdicts[seed].fault = text.substr(1);
    if (word == "end" && batch.unfinished.erase(seed) > 0) batch.verdicts.try_emplace(seed);
  }
  if (finished.out.empty() && finished.status != 0)
    throw machine_error("a worker did not start: {}", finished.err);
  std::string last_words = finished.err.substr(0, 300);
  std::ranges::replace(last_words, '\n', ' ');
  if (finished.status != 128 + SIGALRM)
    batch.accident = formatted("crashes: status {} {}", finished.status, last_words);
  else if (watch.seconds() < call.seconds)
    batch.accident = formatted("hangs: no end in {} s", patience_seconds);
  return batch;
}

// Nothing if time ran out.
std::optional<Verdict> ask_alone(Call call, std::int64_t seed) {
  call.seed = seed;
  call.count = 1;
  const Batch batch = ask_worker(call);
  if (batch.verdicts.contains(seed)) return batch.verdicts.at(seed);
  return batch.unfinished.empty() || !batch.accident ? std::nullopt
                                                     : std::optional(Verdict{.fault = batch.accident});
}

class Campaign {
 public:
  explicit Campaign(const Call& call) : call_(call) {}

  void run() {
    const std::int64_t end = call_.seed + call_.count;
    for (Call part = rest(); part.seed < end && (part.seconds = rest().seconds) > 0;) {
      part.count = std::min(batch_turns * call_.jobs, end - part.seed);
      const Batch batch = ask_worker(part);
      for (const auto& [seed, verdict] : batch.verdicts) record(seed, verdict);
      if (batch.accident) find_culprit(batch);
      part.seed += std::ssize(batch.verdicts) + std::ssize(batch.unfinished);
    }
    print(formatted("{} programs in {:.0f} s, of which {} failed\n", programs_, watch_.seconds(), faults_));
    for (const auto& [what, programs] : tally_) print(formatted("{:8} {}\n", programs, what));
    if (faults_ > 0) throw Error(Status::BadInput, "--seed N replays a failure, and --shrink makes it small");
  }

 private:
  Call rest() const {
    Call call = call_;
    call.seconds = std::max(0.0, call.seconds - watch_.seconds());
    return call;
  }

  void find_culprit(const Batch& batch) {
    std::map<std::int64_t, std::future<std::optional<Verdict>>> retries;
    for (const std::int64_t seed : batch.unfinished)
      retries[seed] = std::async(std::launch::async, ask_alone, rest(), seed);
    for (auto& [seed, retry] : retries)
      record(seed, retry.get().value_or(Verdict{.fault = "perhaps " + batch.accident.value_or("")}));
  }

  void record(std::int64_t seed, const Verdict& verdict) {
    ++programs_;
    for (const std::string& what : verdict.exercised) ++tally_[what];
    if (!verdict.fault) return;
    ++faults_;
    print(formatted("seed {}{} {}\n", seed, verdict.trial < 0 ? "" : formatted(" trial {}", verdict.trial),
                    *verdict.fault));
  }

  const Call& call_;
  Stopwatch watch_;
  std::map<std::string, std::int64_t> tally_;
  std::int64_t programs_ = 0, faults_ = 0;
};

void print_shrunk(Call call) {
  const std::string source = source_for(call, call.seed);
  Verdict last = ask_alone(call, call.seed).value_or(Verdict());
  if (!last.fault) throw call_error("seed {} does not fail, so there is nothing to shrink", call.seed);
  const std::string kind = last.fault->substr(0, last.fault->find(':'));
  call.file = std::filesystem::temp_directory_path() / formatted("gcac-differ-{}.rule", getpid());
  const std::string shrunk = shrink(source, [&](const std::string& smaller) {
    write_file(call.file, smaller);
    const Verdict verdict = ask_alone(call, call.seed).value_or(Verdict());
    const bool fails = verdict.fault && verdict.fault->starts_with(kind);
    if (fails) last = verdict;
    return fails;
  });
  std::filesystem::remove(call.file);
  print(formatted("// {}\n{}", *last.fault, shrunk));
}

void act(const Call& call) {
  if (call.is_worker) return work(call);
  if (call.prints) return print(source_for(call, call.seed));
  if (!call.file.empty()) source_for(call, call.seed);
  if (const auto reason = call.backend == "cpu" ? std::nullopt : cuda::why_no_gpu())
    throw machine_error("no GPU can be used: {}", *reason);
  // Thousands of kernels that run once would push the user's own out of the cache.
  setenv("GCAC_CACHE", "/dev/null", 0);
  setenv("OMP_WAIT_POLICY", "passive", 0);
  if (call.sanitizes) {
    const std::string library = run_program({"g++", "-print-file-name=libasan.so"}).out;
    setenv("LD_PRELOAD", library.substr(0, library.find('\n')).c_str(), 1);
    setenv("ASAN_OPTIONS", "detect_leaks=0", 0);
  }
  if (call.shrinks) return print_shrunk(call);
  Campaign(call).run();
}

Command differ_command() {
  Command command("gcac-differ",
                  "Draws programs, and checks that compiled kernels give the interpreter's bits.");
  auto& call = command.settings<Call>();
  command.text("FILE", "", call.file, "Check this program, in place of drawn ones");
  command.choice("--backend", {"cpu", "cuda", "both"}, call.backend, "What to check (default: cpu)");
  command.integer("--seed", call.seed, {0, std::int64_t(1) << 48}, "The first program's seed (default: 1)");
  command.integer("--count", call.count, {1, std::int64_t(1) << 48}, "How many seeds to check (default: 1)");
  command.real("--seconds", "S", call.seconds, "Stop after this long");
  command.integer("--jobs", call.jobs, {1, 1024}, "How many to check at once (default: one for each core)");
  command.integer("--trial", call.trial, {0, all_trials - 1}, "Run only this one of a program's trials");
  command.flag("--sanitize", call.sanitizes, "Build the generated C++ with GCC's ASan and UBSan");
  command.flag("--print", call.prints, "Only print the seed's program");
  command.flag("--shrink", call.shrinks, "Print the smallest program found that fails as the seed's does");
  command.flag("--worker", call.is_worker,
               "Check in this process, as for a debugger, and report in raw lines");
  command.action = [&call] { act(call); };
  return command;
}

}  // namespace
}  // namespace gcac::differential

int main(int count, char** arguments) {
  return gcac::run_command_line(gcac::differential::differ_command, count, arguments);
}
