#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime/io/array.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {

// A field's values, with x fastest.
using Values = std::vector<double>;

Values tabulated(int count, const std::function<double(int)>& value_at);
// Whole numbers from 0 to limit - 1, the same on every machine.
Values scrambled(int count, int limit, unsigned seed = 1);
double largest_difference(const Values& a, const Values& b);

std::map<std::string, Values> csv_columns(const std::string& text);

// One call of `gcac run`. It is made when a result is first asked for, and must succeed.
class Run {
 public:
  // The words after `run`, with spaces between them.
  explicit Run(const std::string& words, const std::string& backend = "interp");

  Run& input(const std::string& field, const io::Shape& shape, const Values& values);
  // Fields, or views as NAME.png, with spaces between them.
  Run& output(const std::string& names);

  const std::string& csv();
  Values column(const std::string& name) { return csv_columns(csv()).at(name); }
  double last(const std::string& name) { return column(name).back(); }
  Values field(const std::string& name);
  std::string output_bytes(const std::string& name);

 private:
  Scratch scratch_;
  std::vector<std::string> arguments_;
  std::string csv_;
};

}  // namespace gcac::testing
