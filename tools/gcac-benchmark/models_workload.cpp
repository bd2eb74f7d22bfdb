// Models that were written with no thought for the compiler: those of everyday/ and of drafts/.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "compiler/driver/shipped_rules.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/words.hpp"
#include "tools/gcac-benchmark/compiled_case.hpp"

namespace gcac::benchmark {
namespace {

// Cell updates a second on an H100.
constexpr Figure everyday_targets[] = {
    {"bosco", 2.5e12},  {"cahn_hilliard", 8.0e11},  {"dilemma", 4.0e11},  {"epidemic", 9.0e11},
    {"flow3d", 1.8e10}, {"growth", 1.8e11},         {"heat_f64", 6.0e11}, {"ising3d", 3.8e11},
    {"lenia", 2.0e10},  {"maxwell", 7.5e10},        {"nbody", 2.0e7},     {"neural", 1.4e9},
    {"potts", 3.5e11},  {"shallow_water", 1.05e11},
};

// While one lives, nothing comes from the disk cache.
class ColdCompiles {
 public:
  ColdCompiles() {
    if (const char* folder = std::getenv(variable)) before_ = folder;
    setenv(variable, "/dev/null", 1);
  }
  ColdCompiles(const ColdCompiles&) = delete;
  ColdCompiles& operator=(const ColdCompiles&) = delete;
  ~ColdCompiles() { setenv(variable, before_.c_str(), 1); }

 private:
  static constexpr const char* variable = "GCAC_CACHE";
  std::string before_;
};

// `sizes` is a model's first line: "// time: cuda 8192x8192 cpu 2048x2048".
Size size_for(Target target, std::string_view sizes) {
  const std::vector<std::string> words = nonempty_parts(sizes, ' ');
  const auto backend = std::ranges::find(words, target == Target::Cuda ? "cuda" : "cpu");
  Size size;
  for (const std::string& extent : split(words.at(backend - words.begin() + 1), 'x'))
    size.push_back(parse_integer(extent).value());
  return size;
}

RuleCase model_case(std::string_view name, std::string_view sizes, Target target) {
  RuleCase task = {.title = std::string(name), .rule = std::string(name), .size = size_for(target, sizes)};
  // A model is small on the CPU because its cells are heavy, as they are for the interpreter too.
  if (element_count(size_for(Target::Cpu, sizes)) <= 512 * 512)
    task.checked_size = task.size.size() == 1 ? Size{300} : Size{32, 28};
  return task;
}

std::vector<RuleCase> cases_of(std::span<const EmbeddedFile> files, Target target) {
  std::vector<RuleCase> cases;
  for (const EmbeddedFile& file : files) {
    cases.push_back(model_case(shipped_name(file), file.text.substr(0, file.text.find('\n')), target));
    cases.back().text = file.text;
  }
  return cases;
}

void time_models(const std::vector<RuleCase>& cases, const std::shared_ptr<Device>& device) {
  const ColdCompiles cold;
  double log_rates = 0, log_targets = 0;
  for (const auto& one : prepare_cases(cases, device)) {
    const Row row = one->row_by_time(device);
    report(row);
    log_rates += std::log(row.value);
    log_targets += std::log(one->task().target);
  }
  const auto mean = [&](double logs) { return std::exp(logs / double(cases.size())); };
  report({.work = "Geometric mean",
          .implementation = device->target() == Target::Cpu ? device->name() : "",
          .value = mean(log_rates),
          .unit = "cells/s",
          .others = {{"target", mean(log_targets)}}});
}

}  // namespace

void everyday_workload(Bench& bench) {
  const std::shared_ptr<Device> device = bench.gpu_or_cpu();
  const Target target = device->target();
  std::vector<RuleCase> cases = cases_of(everyday_files(), target);
  cases.push_back(model_case("lenia", "cuda 2048x2048 cpu 512x512", target));
  cases.push_back(model_case("nbody", "cuda 32768 cpu 4096", target));
  for (RuleCase& task : cases)
    for (const auto& [name, rate] : everyday_targets)
      if (name == task.rule && target == Target::Cuda) task.target = rate;
  time_models(cases, device);
}

void drafts_workload(Bench& bench) {
  const std::shared_ptr<Device> device = bench.gpu_or_cpu();
  time_models(cases_of(draft_files(), device->target()), device);
}

}  // namespace gcac::benchmark
