#pragma once

#include "tests/run/calls.hpp"

namespace gcac::testing {

// With some of Life's best-known patterns in the scratch folder.
class PatternCalls : public Calls {
 public:
  PatternCalls() {
    write_pattern("blinker", "3o");
    write_pattern("glider", "bo$2bo$3o");
    write_pattern("gun",
                  "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$"
                  "11bo3bo$12b2o");
  }

  void write_pattern(const std::string& name, const std::string& cells,
                     const std::string& rule = "B3/S23") const {
    write(name + ".rle", formatted("x = 0, y = 0, rule = {}\n{}!\n", rule, cells));
  }

  // The interpreter is too slow for many steps on an endless plane.
  std::string compiled(const std::string& arguments) const { return csv("--backend cpu " + arguments); }

  // These columns of the CSV's last row, in this order.
  std::string last_values(const std::string& arguments, const std::string& columns) const {
    const std::vector<std::string> lines = nonempty_parts(csv(arguments), '\n');
    const std::vector<std::string> header = split(lines.front(), ','), row = split(lines.back(), ',');
    std::vector<std::string> values;
    for (const std::string& name : split(columns, ','))
      values.push_back(row.at(std::ranges::find(header, name) - header.begin()));
    return joined(values, ",");
  }
};

}  // namespace gcac::testing
