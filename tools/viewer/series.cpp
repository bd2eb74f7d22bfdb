#include "tools/viewer/series.hpp"

#include <algorithm>
#include <bit>

#include "runtime/support/words.hpp"

namespace gcac::viewer {

void Series::add(const std::vector<Column>& columns, Row row) {
  if (columns != columns_) *this = {};
  if (rows_.empty()) columns_ = columns;
  if (!rows_.empty() && rows_.back().generation == row.generation) {
    rows_.back() = std::move(row);
    return;
  }
  if (!rows_.empty() && (added_ - 1) % stride_ != 0) rows_.pop_back();
  if (rows_.size() >= std::clamp<std::size_t>(most_values / (columns.size() + 1), 2, most_rows)) {
    for (std::size_t n = 2; n < rows_.size(); n += 2) rows_[n / 2] = std::move(rows_[n]);
    rows_.resize((rows_.size() + 1) / 2);
    stride_ *= 2;
  }
  rows_.push_back(std::move(row));
  ++added_;
}

std::string Series::csv() const {
  std::string text = "generation";
  for (const Column& column : columns_) text += "," + csv_cell(column.name);
  for (const Row& row : rows_) text += "\n" + csv_line(columns_, row);
  return text + "\n";
}

Json Series::plots() const {
  constexpr std::size_t most_plots = 12, most_points = 400;
  std::vector<const Row*> points;
  // A power of two, so that the points stay where they are as rows come.
  const std::size_t stride = std::bit_ceil(rows_.size() / most_points + 1);
  for (std::size_t n = 0; n < rows_.size(); ++n)
    if (n % stride == 0 || n + 1 == rows_.size()) points.push_back(&rows_[n]);
  Json plots = {{"generations", Json::array()}, {"plots", Json::array()}, {"columns", columns_.size()}};
  for (const Row* row : points) plots["generations"].push_back(row->generation);
  for (std::size_t n = 0; n < std::min(columns_.size(), most_plots); ++n) {
    const Type type = columns_[n].type;
    std::vector<double> values(points.size());
    std::ranges::transform(points, values.begin(), [&](const Row* row) {
      return is_real(type) ? as_real(type, row->values[n]) : double(row->values[n]);
    });
    plots["plots"].push_back({{"name", columns_[n].name},
                              {"latest", value_text(type, rows_.back().values[n])},
                              {"values", values}});
  }
  return plots;
}

}  // namespace gcac::viewer
