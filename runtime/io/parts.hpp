#pragma once

#include "runtime/io/array.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {

// The columns, variables or entries of a file, one of which is to be read.
struct Parts {
  std::string_view one, many;  // What they are called.
  std::vector<std::string> names;

  // The one that the purpose asks for, which must be there, or else one that has a name of the purpose's.
  // Letter case matters only between two that differ in nothing else.
  std::optional<std::size_t> find(const std::string& file, const Purpose& purpose) const;
  // The same, or else the only one.
  std::size_t choose(const std::string& file, const Purpose& purpose) const;
  // Lists them, and shows how to choose.
  Error no_choice(const std::string& file, const Purpose& purpose) const;
};

}  // namespace gcac::io
