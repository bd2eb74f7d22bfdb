#include "runtime/core/observations.hpp"

#include <ranges>

#include "runtime/support/format.hpp"

namespace gcac {

std::vector<std::int64_t> shape_of(const Program& program, const State& state, const Observable& observable) {
  if (!observable.array) return {};
  std::vector<std::int64_t> shape = program[observable.array].shape;
  if (observable.length) shape[0] = state[observable.length][0];
  return shape;
}

std::vector<Column> columns_of(const Program& program, const State& state) {
  std::vector<Column> columns;
  for (const Observable& observable : program.observations) {
    const std::vector<std::int64_t> shape = shape_of(program, state, observable);
    for (std::int64_t element = 0; element < element_count(shape); ++element) {
      std::string indices;
      for (std::int64_t rest = element; const std::int64_t length : std::views::reverse(shape)) {
        indices.insert(0, formatted("[{}]", rest % length));
        rest /= length;
      }
      columns.push_back({observable.name + indices, observable.type});
    }
  }
  return columns;
}

Row row_of(const Program& program, const State& state, const Machine& observe) {
  Row row{state.generation};
  for (std::size_t result = 0; const Observable& observable : program.observations)
    if (observable.array)
      row.values.insert(
          row.values.end(), state[observable.array].begin(),
          state[observable.array].begin() + element_count(shape_of(program, state, observable)));
    else
      row.values.push_back(observe.result(result++));
  return row;
}

std::string csv_line(const std::vector<Column>& columns, const Row& row) {
  std::string text = std::to_string(row.generation);
  for (std::size_t n = 0; n < row.values.size(); ++n)
    text.append(",").append(value_text(columns[n].type, row.values[n]));
  return text;
}

}  // namespace gcac
