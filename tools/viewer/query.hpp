#pragma once

#include <map>
#include <optional>
#include <string>

#include "runtime/core/program.hpp"

namespace gcac::viewer {

// The values after a URL's question mark. One that is missing or out of range is a wrong call.
class Query {
 public:
  // Of a cell. The page counts in doubles.
  static constexpr std::int64_t farthest = std::int64_t(1) << 53;

  explicit Query(std::map<std::string, std::string> values) : values_(std::move(values)) {}

  bool has(const std::string& name) const { return values_.contains(name); }
  const std::string& text(const std::string& name) const;
  std::int64_t integer(const std::string& name, std::int64_t lowest, std::int64_t highest) const;
  double real(const std::string& name, double lowest, double highest) const;
  // False if it is missing.
  bool flag(const std::string& name) const { return has(name) && integer(name, 0, 1) == 1; }
  // "3,4,0"
  Coordinates cell(const std::string& name) const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace gcac::viewer
