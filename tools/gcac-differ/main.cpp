// Programs are checked in copies of this process, since a fault may be a crash, and a GPU that has met one is
// lost to its process. Such a worker reports in lines: "begin SEED", "saw WHAT", "fault TRIAL TEXT", "end".

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <map>
#include <mutex>
#include <sstream>
#include <thread>

#include "runtime/cli/command.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/process.hpp"
#include "runtime/support/progress.hpp"
#include "tools/differential/check.hpp"
#include "tools/differential/generator.hpp"
#include "tools/differential/shrink.hpp"

namespace gcac::differential {
namespace {

// A program that takes longer has hung. One that is under way when time is up gets a little more.
constexpr double patience_seconds = 300, grace_seconds = 3;
// Enough to pay for opening a GPU.
constexpr std::int64_t largest_batch = 50;

struct Call {
  std::string file;
  std::string backend = "cpu";
  std::int64_t seed = 1, count = 1, jobs = std::max(1U, std::thread::hardware_concurrency());
  std::optional<std::int64_t> trial;
  double seconds = 1e9;
  bool optimises = false, sanitizes = false, prints = false, shrinks = false, is_worker = false;
};

std::string source_for(const Call& call, std::int64_t seed) {
  return call.file.empty() ? generate_program(seed) : read_text(call.file, 1 << 22);
}

Settings settings_of(const Call& call) {
  Settings settings{.targets = {}};
  if (call.backend != "cuda") settings.targets.push_back(Target::Cpu);
  if (call.backend != "cpu") settings.targets.push_back(Target::Cuda);
  if (call.trial) settings.first_trial = settings.last_trial = int(*call.trial);
  if (call.optimises) settings.cpp_options.clear();
  if (call.sanitizes)
    settings.cpp_options.insert(settings.cpp_options.end(),
                                {"-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-lubsan"});
  else
    settings.standalone_runtime = find_helper_program("gcac-standalone");
  return settings;
}

void work(const Call& call) {
  // The compiler that this process starts needs no sanitizer.
  if (call.sanitizes) unsetenv("LD_PRELOAD");
  const Stopwatch watch;
  for (std::int64_t seed = call.seed; seed < call.seed + call.count && watch.seconds() < call.seconds;
       ++seed) {
    print(formatted("begin {}\n", seed));
    alarm(unsigned(std::min(patience_seconds, call.seconds - watch.seconds() + grace_seconds)));
    const Verdict verdict = check(source_for(call, seed), seed, settings_of(call));
    for (const std::string& what : verdict.exercised) print(formatted("saw {}\n", what));
    if (verdict.fault) print(formatted("fault {} {}\n", verdict.trial, *verdict.fault));
    print("end\n");
    if (verdict.fault && verdict.fault->starts_with("throws") && call.backend != "cpu") return;
  }
}

// The verdicts of the first seeds of the call: all of them, unless time ran out or the worker was lost.
std::vector<Verdict> ask_worker(const Call& call) {
  std::vector<std::string> command = {std::filesystem::read_symlink("/proc/self/exe"),
                                      "--worker",
                                      "--backend=" + call.backend,
                                      formatted("--seed={}", call.seed),
                                      formatted("--count={}", call.count),
                                      formatted("--seconds={}", call.seconds)};
  if (call.trial) command.push_back(formatted("--trial={}", *call.trial));
  if (call.optimises) command.emplace_back("--optimise");
  if (call.sanitizes) command.emplace_back("--sanitize");
  if (!call.file.empty()) command.insert(command.end(), {"--", call.file});
  const Stopwatch watch;
  const Finished finished = run_program(command);
  std::vector<Verdict> verdicts;
  bool is_under_way = false;
  std::istringstream lines(finished.out);
  for (std::string word, text; lines >> word; is_under_way = word != "end") {
    if (word == "fault") lines >> verdicts.back().trial;
    std::getline(lines, text);
    if (word == "begin") verdicts.emplace_back();
    if (word == "saw") verdicts.back().exercised.insert(text.substr(1));
    if (word == "fault") verdicts.back().fault = text.substr(1);
  }
  if (verdicts.empty() && finished.status != 0)
    throw machine_error("a worker did not start: {}", finished.err);
  if (!is_under_way) return verdicts;
  std::string last_words = finished.err.substr(0, 300);
  std::ranges::replace(last_words, '\n', ' ');
  if (finished.status != 128 + SIGALRM)
    verdicts.back().fault = formatted("crashes: status {} {}", finished.status, last_words);
  else if (watch.seconds() < call.seconds)
    verdicts.back().fault = formatted("hangs: no end in {} s", patience_seconds);
  else
    verdicts.pop_back();
  return verdicts;
}

class Campaign {
 public:
  explicit Campaign(const Call& call) : call_(call), next_seed_(call.seed) {}

  void run() {
    std::vector<std::future<void>> jobs(std::min(call_.jobs, call_.count));
    for (auto& job : jobs) job = std::async(std::launch::async, [this] { take_batches(); });
    for (auto& job : jobs) job.get();
    print(formatted("{} programs in {:.0f} s, of which {} failed\n", programs_, watch_.seconds(), faults_));
    for (const auto& [what, programs] : tally_) print(formatted("{:8} {}\n", programs, what));
    if (faults_ > 0) throw Error(Status::BadInput, "--seed N replays a failure, and --shrink makes it small");
  }

 private:
  void take_batches() {
    const std::int64_t size = std::clamp<std::int64_t>(call_.count / call_.jobs / 2, 1, largest_batch);
    Call batch = call_;
    batch.count = 0;
    while ((batch.seconds = call_.seconds - watch_.seconds()) > 0) {
      if (batch.count == 0) {
        batch.seed = next_seed_.fetch_add(size);
        batch.count = std::min(size, call_.seed + call_.count - batch.seed);
      }
      if (batch.count <= 0) return;
      for (const Verdict& verdict : ask_worker(batch)) {
        record(batch.seed++, verdict);
        --batch.count;
      }
    }
  }

  void record(std::int64_t seed, const Verdict& verdict) {
    const std::scoped_lock lock(mutex_);
    ++programs_;
    for (const std::string& what : verdict.exercised) ++tally_[what];
    if (!verdict.fault) return;
    ++faults_;
    print(formatted("seed {}{} {}\n", seed, verdict.trial < 0 ? "" : formatted(" trial {}", verdict.trial),
                    *verdict.fault));
  }

  const Call& call_;
  Stopwatch watch_;
  std::atomic<std::int64_t> next_seed_;
  std::mutex mutex_;
  std::map<std::string, std::int64_t> tally_;
  std::int64_t programs_ = 0, faults_ = 0;
};

void print_shrunk(Call call) {
  const std::string source = source_for(call, call.seed);
  call.count = 1;
  Verdict last = ask_worker(call).at(0);
  if (!last.fault) throw call_error("seed {} does not fail, so there is nothing to shrink", call.seed);
  const std::string kind = last.fault->substr(0, last.fault->find(':'));
  call.file = std::filesystem::temp_directory_path() / formatted("gcac-differ-{}.rule", getpid());
  const std::string shrunk = shrink(source, [&](const std::string& smaller) {
    write_file(call.file, smaller);
    const Verdict verdict = ask_worker(call).at(0);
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
  command.flag("--optimise", call.optimises, "Build the generated C++ as gcac does, which takes far longer");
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
