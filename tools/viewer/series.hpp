#pragma once

#include "runtime/core/observations.hpp"
#include "tools/viewer/json.hpp"

namespace gcac::viewer {

// A run's observations so far, in bounded memory: once it is full it keeps every second row, then every
// fourth, and so on. The latest is always there.
class Series {
 public:
  static constexpr std::size_t most_rows = 1 << 15, most_values = 1 << 21;

  // Other columns than before begin a new series. A row of the same generation replaces the last.
  void add(const std::vector<Column>& columns, Row row);

  const std::vector<Row>& rows() const { return rows_; }
  // As `gcac run` prints it.
  std::string csv() const;
  // A few hundred points of the first columns.
  Json plots() const;

 private:
  std::vector<Column> columns_;
  std::vector<Row> rows_;
  std::int64_t added_ = 0, stride_ = 1;
};

}  // namespace gcac::viewer
