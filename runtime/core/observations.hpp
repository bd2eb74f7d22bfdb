#pragma once

// What `observe` gives, as the columns of a table.

#include "runtime/core/machine.hpp"

namespace gcac {

// One line of the CSV.
struct Row {
  std::int64_t generation = 0;
  std::vector<Bits> values;  // By column.
};

// A scalar observation, or one element of an array: "h[0]".
struct Column {
  std::string name;
  Type type = Type::Int;

  bool operator==(const Column&) const = default;
};

// Empty for a scalar. It may depend on the parameters.
std::vector<std::int64_t> shape_of(const Program& program, const State& state, const Observable& observable);
std::vector<Column> columns_of(const Program& program, const State& state);

// `observe` has just run Program::observe.
Row row_of(const Program& program, const State& state, const Machine& observe);

// Without its end.
std::string csv_line(const std::vector<Column>& columns, const Row& row);

}  // namespace gcac
