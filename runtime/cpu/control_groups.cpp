#include "runtime/cpu/control_groups.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <vector>

#include "runtime/support/words.hpp"

namespace gcac::cpu {
namespace {

// Those of the process's groups and of their ancestors. A container sees only the last few.
std::vector<std::string> group_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  // Version 2 lists no controllers, and has one tree for all.
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (!controllers.empty() && std::ranges::count(split(controllers, ','), controller) == 0) continue;
    const std::string tree = root + "/sys/fs/cgroup" + (controllers.empty() ? "" : "/" + controller);
    for (; group.starts_with('/'); group.resize(group.rfind('/'))) folders.push_back(tree + group);
    folders.push_back(tree);
  }
  return folders;
}

}  // namespace

std::optional<double> kernel_figure(const std::string& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  double value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

// Cached files do not count, because the kernel drops them when asked for more.
double bytes_left_in_groups(const std::string& root) {
  double left = HUGE_VAL;
  for (const std::string& folder : group_folders(root, "memory"))
    for (const auto& [file, used] :
         {std::pair("/memory.max", "anon"), {"/memory.limit_in_bytes", "total_rss"}})
      if (const auto limit = kernel_figure(folder + file))
        left = std::min(left, *limit - kernel_figure(folder + "/memory.stat", used).value_or(0));
  return left;
}

// With no quota, version 2 has "max" and version 1 has -1.
double cores_in_groups(const std::string& root) {
  double cores = HUGE_VAL;
  for (const std::string& folder : group_folders(root, "cpu")) {
    double quota = 0, period = 0;
    std::ifstream(folder + "/cpu.max") >> quota >> period;
    quota = kernel_figure(folder + "/cpu.cfs_quota_us").value_or(quota);
    period = kernel_figure(folder + "/cpu.cfs_period_us").value_or(period);
    if (quota > 0 && period > 0) cores = std::min(cores, quota / period);
  }
  return cores;
}

}  // namespace gcac::cpu
