#pragma once

// Time averages of a run's observations. Successive samples are correlated, so the error of a mean comes from
// the means of blocks of 2, 4, 8... samples (Flyvbjerg and Petersen, 1989), which are kept as the rows
// arrive.

#include "runtime/core/observations.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

class Averages {
 public:
  // For each size of block and each column: the blocks' mean, their sum of squared deviations, and the block
  // that waits for its partner.
  static constexpr std::int64_t moments = 3;

  Averages(Averaging averaging, std::vector<Column> columns)
      : averaging_(averaging), columns_(std::move(columns)) {}

  // Three for each.
  static std::vector<Column> columns_for(const std::vector<Column>& observed);

  // It passes over a row that is not due, or that it has had.
  void add(const Row& row);
  // Warns of errors that the run is too short to settle. `of_run` is for that warning.
  Row result(std::int64_t generation, const std::string& of_run) const;

  const Averaging& averaging() const { return averaging_; }
  // What a checkpoint holds.
  std::int64_t samples = 0, last_generation = -1;
  std::vector<double> blocks;
  io::Shape shape() const;

 private:
  double* at(int level, std::size_t column) { return &blocks[(level * columns_.size() + column) * moments]; }
  double squares(int level, std::size_t column) const {
    return blocks[(level * columns_.size() + column) * moments + 1];
  }
  // The error, and whether blocks are long enough for it.
  std::pair<double, bool> error(std::size_t column) const;

  Averaging averaging_;
  std::vector<Column> columns_;
};

}  // namespace gcac::run
