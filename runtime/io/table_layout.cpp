#include "runtime/io/table_layout.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/io/table_cells.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {
namespace {

// The one that finds most numbers in some line near the top. Commas lose a tie, as they may be
// decimal marks.
char separator_of(std::string_view text) {
  char best = ',';
  std::ptrdiff_t most = 0;
  for (const char separator : {';', '\t', '|', ',', ' '}) {
    Records records(text.substr(0, 1 << 20), separator);
    for (int n = 0; n < 100 && records.next_filled(); ++n) {
      const std::ptrdiff_t numbers = std::ranges::count_if(records.cells(), is_number);
      // A title such as "Run 3 of 10" is no sign that blanks divide the table.
      const bool is_prose = separator == ' ' && numbers + 1 < std::ssize(records.cells());
      if (numbers > most && !is_prose) std::tie(best, most) = std::pair(separator, numbers);
    }
  }
  return best;
}

// Cells in order, as far as they look like labels.
struct Labels {
  std::int64_t count = 0;
  double first = NAN, last = NAN;
  bool steps_by_one = true, rises = true, falls = true;

  void add(std::string_view cell) {
    const double value = number_in(cell).value_or(NAN);
    if (count++ == 0) first = value;
    steps_by_one &= count == 1 || value == last + 1;
    rises &= count == 1 || value > last;
    falls &= count == 1 || value < last;
    last = value;
  }
  // From 0, from 1, or through years.
  bool counts() const {
    return steps_by_one &&
           (first == 0 || first == 1 || (first == std::floor(first) && first >= 1800 && first <= 2200));
  }
  bool is_ordered() const { return count > 1 && (rises || falls); }
  // `next` is the cell that would follow, if the whole table counted on.
  bool raises_doubt(std::string_view next) const {
    return count >= 3 && counts() && number_in(next) != last + 1;
  }
};

Labels labels_along(const Records& row, std::size_t first) {
  Labels labels;
  for (std::size_t n = first; n < row.end_filled(); ++n) labels.add(row.cells()[n]);
  return labels;
}

// What one pass over the rows shows.
struct Survey {
  std::int64_t rows = 0, empty_rows = 0;
  std::int64_t empty_line = 0;             // The first that is as wide as the table.
  std::size_t margin = SIZE_MAX, end = 0;  // Of the cells that are filled.
  std::size_t least_width = SIZE_MAX;      // With the empty ones.
  Labels column, column_below_top;         // The first that is filled in each row.
  bool quotes_only_first = true;
  bool all_digits = true, all_bits = true, has_leading_zero = false;
  std::size_t fewest_digits = SIZE_MAX, most_digits = 0;  // In a row.

  void add(const Records& row) {
    const std::size_t first = row.first_filled();
    margin = std::min(margin, first);
    end = std::max(end, row.end_filled());
    least_width = std::min(least_width, row.cells().size());
    column.add(row.cells()[first]);
    if (rows++ > 0) column_below_top.add(row.cells()[first]);
    quotes_only_first &= row.is_quoted(first) && first + 1 < row.cells().size() && !row.is_quoted(first + 1);
    std::size_t digits = 0;
    for (std::size_t n = first; all_digits && n < row.cells().size(); ++n) {
      const std::string_view cell = row.cells()[n];
      all_digits = cell.find_first_not_of("0123456789") == cell.npos;
      all_bits &= cell.find_first_not_of("01") == cell.npos;
      has_leading_zero |= cell.size() > 1 && cell[0] == '0';
      digits += cell.size();
    }
    fewest_digits = std::min(fewest_digits, digits);
    most_digits = std::max(most_digits, digits);
  }

  bool may_be_rows_of_digits() const {
    if (!all_digits || fewest_digits != most_digits) return false;
    if (end - margin > 1) return all_bits && has_leading_zero;
    return has_leading_zero || (all_bits && most_digits >= 3 && rows > 1);
  }
};

// One way to read the table.
struct Reading {
  bool drops_top = false, drops_column = false, splits_digits = false;
  bool keeps_empty_rows = false, keeps_empty_columns = false;
};

class LayoutFinder {
 public:
  LayoutFinder(std::string_view text, InputBytes& bytes, const std::string& name, const Purpose& purpose)
      : name_(name),
        purpose_(purpose),
        style_(purpose.table),
        separator_(separator_of(text)),
        top_(text, separator_),
        start_(top_) {
    skip_text();
    // Under a title, they only set the table off.
    if (heading_ && heading_->end_filled() + 1 < top_.end_filled())
      for (Records row = start_; row.next() && row.end_filled() == 0;) start_ = row;
    for (Records row = start_; row.next(); bytes.release_before(row.position())) {
      if (row.end_filled() > 0) {
        survey_.add(row);
      } else {
        ++survey_.empty_rows;
        if (survey_.empty_line == 0 && row.cells().size() >= top_.end_filled())
          survey_.empty_line = row.line();
      }
    }
  }

  TableLayout find() {
    weigh_top_row();
    weigh_first_column();
    weigh_empty_cells();
    if (survey_.may_be_rows_of_digits() && !style_.digits)
      doubt(&Reading::splits_digits, top_.line(),
            formatted("{} may be one number, or a cell for each digit",
                      in_quotes(top_.cells()[top_.first_filled()].substr(0, 40))),
            "digits=number or --table digits=cells");
    reading_.splits_digits = style_.digits == true;
    settle_doubts();
    return layout();
  }

 private:
  struct Doubt {
    bool Reading::*choice;
    Error error;
  };

  void doubt(bool Reading::*choice, std::int64_t line, const std::string& cause, std::string_view answers) {
    doubts_.push_back({choice, input_error(formatted("{}:{}", name_, line), "{}; say which, with --table {}",
                                           cause, answers)});
  }

  // Leaves `top_` on the first row that has a number, and `start_` just after the last line of text above it.
  void skip_text() {
    const auto is_entry = [](std::string_view cell) { return is_missing_value(cell) || is_quantity(cell); };
    while (true) {
      if (!top_.next_filled()) throw input_error(name_, "the table has no numbers");
      if (std::ranges::any_of(top_.cells(), is_number)) break;
      Records below = top_;
      if (std::ranges::all_of(top_.cells(), is_entry) &&
          (!below.next_filled() || below.cells().size() == top_.cells().size()))
        break;
      heading_ = start_ = top_;
    }
  }

  std::size_t width() const { return survey_.end - survey_.margin; }
  // Whether the line of text above has a name for each column, and is not a title.
  bool has_column_names() const {
    if (!heading_) return false;
    const std::size_t names = heading_->end_filled() - heading_->first_filled();
    return heading_->end_filled() >= survey_.end && names + 1 >= width() &&
           (names > 1 || width() == 1 || heading_->first_filled() > survey_.margin);
  }

  // R names every column but that of the row names.
  bool names_all_but_first(const Records& row) const {
    return row.first_filled() == 0 && row.end_filled() + 1 == survey_.end && survey_.margin == 0;
  }

  void weigh_top_row() {
    if (has_column_names() || survey_.rows < 2 || style_.header == false) return;
    Records below = top_;
    below.next_filled();
    const std::string_view corner = top_.cell(survey_.margin);
    const Labels across = labels_along(top_, survey_.margin + 1), &down = survey_.column_below_top;
    const bool is_ordered = across.is_ordered() && down.is_ordered();
    const bool is_from_pandas = !is_number(corner) && below.first_filled() == survey_.margin &&
                                ((corner.empty() && across.counts()) ||
                                 (is_ordered && (corner.empty() || !is_missing_value(corner))));
    const bool is_from_r = names_all_but_first(top_) && top_.is_quoted(0) && below.is_quoted(0);
    if (is_from_pandas || is_from_r) {
      reading_.drops_top = reading_.drops_column = true;
    } else if (style_.header == true) {
      reading_.drops_top = true;
    } else {
      const std::size_t first = survey_.margin + !is_number(corner);
      if (const Labels labels = labels_along(top_, first); labels.raises_doubt(below.cell(first)))
        doubt(&Reading::drops_top, top_.line(),
              formatted("this row counts {}, {}, {}, so it may be a heading or cells", labels.first,
                        labels.first + 1, labels.first + 2),
              "header=yes or --table header=no");
    }
  }

  void weigh_first_column() {
    if (style_.index) reading_.drops_column = *style_.index;
    if (style_.index || reading_.drops_column || width() < 2) return;
    Records first = top_;
    if (reading_.drops_top) first.next_filled();
    const Labels& labels = reading_.drops_top ? survey_.column_below_top : survey_.column;
    const std::string_view label = first.cell(survey_.margin);
    has_text_labels_ = !is_number(label) && !is_missing_value(label) && !is_quantity(label);
    const std::string_view corner = heading_ ? heading_->cell(survey_.margin) : "";
    // pandas and R leave the corner above the labels empty, or out.
    const bool has_empty_corner = has_column_names() && (corner.empty() || corner == "Unnamed: 0");
    const bool has_no_corner =
        heading_ && names_all_but_first(*heading_) &&
        (heading_->is_quoted(0) ? first.is_quoted(0) : width() > 2 && labels.count > 1 && labels.counts());
    reading_.drops_column = has_text_labels_ || has_empty_corner || has_no_corner ||
                            (survey_.quotes_only_first && labels.counts());
    if (reading_.drops_column) return;
    const Labels& suspects = labels.counts() || doubts_.empty() ? labels : survey_.column_below_top;
    if (suspects.raises_doubt(first.cell(survey_.margin + 1)))
      doubt(&Reading::drops_column, first.line(),
            formatted("column {} counts {}, {}, {}, so it may be labels or cells", survey_.margin + 1,
                      suspects.first, suspects.first + 1, suspects.first + 2),
            "index=yes or --table index=no");
  }

  // They are padding in a spreadsheet, and NaN to pandas.
  void weigh_empty_cells() {
    constexpr std::string_view answers = "empty=skip, --table empty=nan or --table empty=0";
    const bool has_names = has_column_names() || reading_.drops_top;
    const bool has_empty_columns =
        !has_names && separator_ != '|' && (survey_.margin > 0 || survey_.least_width > survey_.end);
    if (!style_.empty.empty()) {
      reading_.keeps_empty_rows = style_.empty != "skip";
      reading_.keeps_empty_columns = style_.empty != "skip" && has_empty_columns;
      return;
    }
    if (has_empty_columns)
      doubt(&Reading::keeps_empty_columns, top_.line(),
            formatted("column {} is empty in every row, so it may be padding or cells",
                      survey_.margin > 0 ? 1 : survey_.end + 1),
            answers);
    if (survey_.empty_line > 0)
      doubt(&Reading::keeps_empty_rows, survey_.empty_line,
            "this row has only empty cells, so it may be padding or cells", answers);
  }

  std::pair<std::size_t, std::size_t> columns_of(const Reading& reading) const {
    if (reading.keeps_empty_columns)
      return {reading.drops_column, std::max(survey_.end, survey_.least_width)};
    // A column that has a name is part of the table, even if it is empty.
    const bool has_names = has_column_names() && style_.empty != "skip";
    return {survey_.margin + reading.drops_column,
            has_names ? std::max(survey_.end, std::min(heading_->end_filled(), survey_.least_width))
                      : survey_.end};
  }

  Shape shape_of(const Reading& reading) const {
    const auto [first, end] = columns_of(reading);
    return {survey_.rows - reading.drops_top + (reading.keeps_empty_rows ? survey_.empty_rows : 0),
            std::int64_t(reading.splits_digits ? survey_.most_digits : end - first)};
  }

  // The purpose settles them if it takes the shape of just one reading. What an empty cell holds, it cannot.
  void settle_doubts() {
    if (doubts_.empty()) return;
    std::vector<Reading> fitting;
    for (unsigned choices = 0; choices < 1U << doubts_.size(); ++choices) {
      Reading reading = reading_;
      for (std::size_t n = 0; n < doubts_.size(); ++n) reading.*doubts_[n].choice = (choices >> n & 1) != 0;
      if (!purpose_.takes || purpose_.takes(shape_of(reading))) fitting.push_back(reading);
    }
    for (const Doubt& open : doubts_) {
      const auto chosen = std::ranges::count(fitting, true, open.choice);
      const bool is_of_empty_cells =
          open.choice == &Reading::keeps_empty_rows || open.choice == &Reading::keeps_empty_columns;
      if (fitting.empty() || (chosen > 0 && (is_of_empty_cells || chosen < std::ssize(fitting))))
        throw Error(open.error);
    }
    reading_ = fitting[0];
  }

  TableLayout layout() const {
    const auto [first, end] = columns_of(reading_);
    TableLayout found = {reading_.drops_top ? top_ : start_,
                         separator_,
                         reading_.keeps_empty_columns ? 0 : survey_.margin,
                         first,
                         end,
                         has_text_labels_,
                         reading_.keeps_empty_rows,
                         reading_.splits_digits};
    if (!found.next(found.rows) || first >= end) throw input_error(name_, "the table has no numbers");
    std::vector<std::string> skipped;
    if (heading_ || reading_.drops_top)
      skipped.push_back(formatted("the heading above line {}", found.rows.line()));
    if (reading_.drops_column) skipped.push_back(formatted("the labels in column {}", first));
    found.left_out = joined(skipped, " and ");
    return found;
  }

  const std::string& name_;
  const Purpose& purpose_;
  const TableStyle& style_;
  char separator_;
  Records top_, start_;
  std::optional<Records> heading_;
  Survey survey_;
  Reading reading_;
  bool has_text_labels_ = false;
  std::vector<Doubt> doubts_;
};

}  // namespace

TableLayout find_layout(std::string_view text, InputBytes& bytes, const std::string& name,
                        const Purpose& purpose) {
  return LayoutFinder(text, bytes, name, purpose).find();
}

}  // namespace gcac::io
