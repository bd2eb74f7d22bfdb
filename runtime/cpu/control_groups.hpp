#pragma once

// The limits that a container or a job scheduler puts on this process, by either version of Linux's cgroups.

#include <optional>
#include <string>
#include <string_view>

namespace gcac::cpu {

// Both are infinite where there is no limit. `root` is put before the paths of the kernel's files.
double bytes_left_in_groups(const std::string& root = "");
double cores_in_groups(const std::string& root = "");

// The number after the word `label` in one of the kernel's files, or with no label the first.
std::optional<double> kernel_figure(const std::string& path, std::string_view label = {});

}  // namespace gcac::cpu
