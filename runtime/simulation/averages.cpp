#include "runtime/simulation/averages.hpp"

#include <bit>
#include <cmath>

#include "runtime/support/caller.hpp"

namespace gcac::run {
namespace {

// With fewer, the error of the error is over a quarter.
constexpr std::int64_t fewest_blocks = 8;

}  // namespace

std::vector<Column> Averages::columns_for(const std::vector<Column>& observed) {
  std::vector<Column> columns;
  for (const Column& column : observed)
    for (const char* suffix : {"_mean", "_variance", "_error"})
      columns.push_back({column.name + suffix, Type::F64});
  return columns;
}

io::Shape Averages::shape() const {
  return {std::int64_t(std::bit_width(std::uint64_t(samples))), std::ssize(columns_), moments};
}

void Averages::add(const Row& row) {
  if (row.generation <= std::max(averaging_.after, last_generation) || row.generation % averaging_.every != 0)
    return;
  last_generation = row.generation;
  blocks.resize(std::bit_width(std::uint64_t(++samples)) * columns_.size() * moments);
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const Type type = columns_[column].type;
    double value = is_real(type) ? as_real(type, row.values[column]) : double(row.values[column]);
    for (int level = 0;; ++level) {
      const std::int64_t count = samples >> level;
      double &mean = at(level, column)[0], &sum_of_squares = at(level, column)[1],
             &waiting = at(level, column)[2];
      // Welford's way, in which a large mean costs the variance no digits.
      const double deviation = value - mean;
      mean += deviation / double(count);
      sum_of_squares += deviation * (value - mean);
      if (count % 2 == 1) {
        waiting = value;
        break;
      }
      value = (waiting + value) / 2;
    }
  }
}

// It takes the shortest blocks whose bias is below their noise, by the rule of Lee and others (2011).
std::pair<double, bool> Averages::error(std::size_t column) const {
  const auto variance_of_mean = [&](int level) {
    const auto count = double(samples >> level);
    return squares(level, column) / (count - 1) / count * (std::ldexp(count, level) / double(samples));
  };
  if (samples < 2) return {NAN, true};
  const double naive = variance_of_mean(0);
  if (!(naive > 0) || std::isinf(naive)) return {std::sqrt(naive), true};
  double largest = naive;
  for (int level = 1; samples >> level >= fewest_blocks; ++level) {
    const double variance = variance_of_mean(level);
    if (std::ldexp(1, 3 * level) > 2 * double(samples) * (variance / naive) * (variance / naive))
      return {std::sqrt(variance), true};
    largest = std::max(largest, variance);
  }
  return {std::sqrt(largest), false};
}

Row Averages::result(std::int64_t generation, const std::string& of_run) const {
  Row row = {generation};
  std::string unsettled;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const auto [deviation, is_settled] = error(column);
    const double mean = samples > 0 ? blocks[column * moments] : NAN;
    const double variance = samples > 0 ? squares(0, column) / double(samples) : NAN;
    row.values.insert(row.values.end(), {bits_of(mean), bits_of(variance), bits_of(deviation)});
    if (!is_settled && unsettled.empty()) unsettled = columns_[column].name;
  }
  if (samples > 0 && unsettled.empty()) return row;
  warn_sparingly(
      samples == 0
          ? formatted("the averages{} have no samples, since generation {} is the last", of_run, generation)
          : formatted("{}_error{} is likely too small: {} samples are few beside the time that "
                      "it stays correlated; run for longer",
                      unsettled, of_run, samples),
      "more runs are too short, and are not listed");
  return row;
}

}  // namespace gcac::run
