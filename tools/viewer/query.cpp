#include "tools/viewer/query.hpp"

#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/words.hpp"

namespace gcac::viewer {
namespace {

template <class Number>
Number in_range(const std::string& name, std::optional<Number> value, Number lowest, Number highest) {
  if (!(value && *value >= lowest && *value <= highest))
    throw call_error("the {} must be a {} from {} to {}", name,
                     std::is_integral_v<Number> ? "whole number" : "number", lowest, highest);
  return *value;
}

}  // namespace

const std::string& Query::text(const std::string& name) const {
  if (!has(name)) throw call_error("the request lacks its '{}'", name);
  return values_.at(name);
}

std::int64_t Query::integer(const std::string& name, std::int64_t lowest, std::int64_t highest) const {
  return in_range(name, parse_integer(text(name)), lowest, highest);
}

double Query::real(const std::string& name, double lowest, double highest) const {
  return in_range(name, parse_real(text(name)), lowest, highest);
}

Coordinates Query::cell(const std::string& name) const {
  const std::vector<std::string> words = split(text(name), ',');
  Coordinates cell = {};
  if (words.size() != cell.size()) throw call_error("'{}' takes x, y and z", name);
  for (std::size_t axis = 0; axis < cell.size(); ++axis)
    cell[axis] = in_range("coordinate", parse_integer(words[axis]), -farthest, farthest);
  return cell;
}

}  // namespace gcac::viewer
