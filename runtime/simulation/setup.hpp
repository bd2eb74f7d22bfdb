#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/scalar_type.hpp"
#include "runtime/io/array.hpp"

namespace gcac::patterns {
struct Pattern;
}

namespace gcac::run {

// NAME=VALUE
using Assignment = std::pair<std::string, std::string>;

// [NAME=]FILE
struct NamedFile {
  std::string name;
  std::string path;
  std::shared_ptr<const patterns::Pattern> pattern;  // Of an input that is one, once it has been read.
  std::function<std::unique_ptr<io::ArrayReader>()> in_memory;  // Opens an input that is no file.
  std::shared_ptr<const std::vector<Bits>> values;  // Of an array parameter, if they have been read.
};

constexpr std::int64_t default_steps = 100;

// Which generations count toward a run's averages: the multiples of `every` that are above `after`.
struct Averaging {
  std::int64_t after = 0, every = 1;
};

// All that decides a simulation's first state.
struct Setup {
  std::optional<std::int64_t> steps;   // Counted from generation 0.
  std::vector<Assignment> parameters;  // The size too. Of two for one name, the later holds.
  std::optional<std::int64_t> seed;
  std::vector<NamedFile> inputs;  // Of fields and of array parameters.
  io::TableOptions tables;
  std::string resume;
  std::vector<Assignment> changes;      // Parameters that may differ from the checkpoint's.
  std::vector<NamedFile> changed_data;  // The same for arrays.
  std::optional<Averaging> averaging;
  bool quiet = false;
};

}  // namespace gcac::run
