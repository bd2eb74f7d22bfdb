#include "runtime/run/sweep.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "runtime/run/file_names.hpp"
#include "runtime/run/parameters.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {

RunList::RunList(const Program& program, const Options& options)
    : program_(program), options_(options), common_(options), size_(options.runs.value_or(1)) {
  common_.sweeps.clear();
  if (options.seed.value_or(0) > IntegerRange().highest - (size_ - 1))
    throw call_error("{} seeds from {} pass the largest seed", size_, options.seed.value_or(0));
  for (const Sweep& sweep : options.sweeps) {
    if (std::ranges::count(options.sweeps, sweep.name, &Sweep::name) > 1)
      throw call_error("'{}' is swept twice", sweep.name);
    size_ *= std::ssize(sweep.values);
    if (size_ > max_runs) throw call_error("the sweep has more than {} runs", max_runs);
  }
  refuse_shared_files();
}

void RunList::refuse_shared_files() const {
  if (options_.outputs.empty() && options_.checkpoint.empty()) return;
  std::set<std::string> paths;
  for (std::int64_t run = 0; run < size_; ++run) {
    Options own = options(run);
    if (!own.checkpoint.empty()) own.outputs.push_back({"", own.checkpoint});
    for (const NamedFile& file : own.outputs) {
      if (paths.insert(std::filesystem::absolute(file.path).lexically_normal()).second) continue;
      throw call_error(
          "{} would be written twice{}", file.path,
          run > 0 ? "; put {} or {run} in the name, so that each run has a file of its own" : "");
    }
  }
}

std::vector<Assignment> RunList::assignments(std::int64_t run) const {
  std::vector<Assignment> chosen;
  std::int64_t period = size_;
  for (const Sweep& sweep : options_.sweeps) {
    period /= std::ssize(sweep.values);
    chosen.emplace_back(sweep.name, sweep.values[run / period % sweep.values.size()]);
  }
  return chosen;
}

std::int64_t RunList::seed(std::int64_t run) const {
  return options_.seed.value_or(0) + run % options_.runs.value_or(1);
}

std::vector<std::string> RunList::columns() const {
  std::vector<std::string> names;
  names.reserve(options_.sweeps.size() + 1);
  for (const Sweep& sweep : options_.sweeps) names.push_back(sweep.name);
  if (options_.is_sweep()) names.emplace_back("seed");
  return names;
}

std::vector<std::string> RunList::values(std::int64_t run) const {
  std::vector<std::string> texts;
  for (const auto& [parameter, value] : parse_settings(program_, assignments(run)))
    texts.push_back(value_text(program_[parameter].type.computed(), value));
  if (options_.is_sweep()) texts.push_back(std::to_string(seed(run)));
  return texts;
}

// {} stands for whatever tells the files apart: the run's values, and the generation where there are frames.
std::string RunList::path_for(std::int64_t run, std::string path, bool has_frames) const {
  const std::vector<std::string> names = columns();
  const std::vector<std::string> texts = values(run);
  std::vector<std::string> label;
  for (std::size_t n = 0; n < names.size(); ++n) {
    path = replaced(path, formatted("{{{}}}", names[n]), texts[n]);
    label.push_back(formatted("{}-{}", names[n], texts[n]));
  }
  if (has_frames && path.find("{generation}") == path.npos) label.emplace_back("{generation}");
  path = replaced(path, "{run}", formatted("{:0{}}", run, std::to_string(size_ - 1).size()));
  return replaced(path, "{}", joined(label, "_"));
}

Options RunList::options(std::int64_t run) const {
  Options own = common_;
  if (!options_.is_sweep()) return own;
  for (Assignment& assignment : assignments(run)) own.parameters.push_back(std::move(assignment));
  own.seed = seed(run);

  for (NamedFile& input : own.inputs) input.path = path_for(run, input.path, false);
  for (NamedFile& output : own.outputs)
    output.path = path_for(run, output.path, own.every > 0 && extension_of(output.path) != ".gif");
  own.checkpoint = path_for(run, own.checkpoint, false);
  own.resume = path_for(run, own.resume, false);
  return own;
}

}  // namespace gcac::run
