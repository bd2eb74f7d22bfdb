// PBM, PGM and PPM, in their plain and raw forms.

#include "runtime/io/formats.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {
namespace {

class NetpbmReader : public RowReader {
 public:
  NetpbmReader(InputBytes bytes, const std::string& file, const Purpose& purpose)
      : RowReader(file, purpose), bytes_(std::move(bytes)), rest_(bytes_.text(file)) {
    skip_blanks();
    if (rest_.size() < 2 || (rest_[0] != 'P' && rest_[0] != 'p') || rest_[1] < '1' || rest_[1] > '6')
      throw input_error(file, "this is not a PBM, PGM or PPM image, which begins with P1 to P6");
    const int form = rest_[1] - '1';
    rest_.remove_prefix(2);
    raw_ = form >= 3;
    bitmap_ = form % 3 == 0;
    colored_ = form % 3 == 2;
    const std::int64_t width = number("the width", 1, 1 << 30);
    const std::int64_t height = number("the height", 1, 1 << 30);
    white_ = bitmap_ ? 255 : number("the largest level", 1, 65535);
    layout_ = {Element::U16, {height, width}};
    check_length();
  }

 private:
  // For a plain image this is the least that could hold it.
  void check_length() {
    const std::int64_t width = layout_.shape[1];
    const std::int64_t row_bytes =
        raw_ && bitmap_ ? (width + 7) / 8 : width * (colored_ ? 3 : 1) * sample_bytes();
    const std::int64_t needed = row_bytes * layout_.shape[0];
    // One blank ends the header, or two where a Windows program wrote it and the length says so.
    rest_.remove_prefix(rest_.starts_with("\r\n") && std::ssize(rest_) == needed + 2 ? 2 : !rest_.empty());
    if (std::ssize(rest_) < needed)
      throw input_error(name(), "the file is cut short: it is too small for {}x{} pixels", width,
                        layout_.shape[0]);
  }

  int sample_bytes() const { return raw_ && white_ > 255 ? 2 : 1; }

  void skip_blanks() {
    while (!rest_.empty() && (std::isspace(std::uint8_t(rest_[0])) != 0 || rest_[0] == '#'))
      rest_.remove_prefix(rest_[0] == '#' ? std::min(rest_.size(), rest_.find_first_of("\r\n")) : 1);
  }

  std::int64_t number(std::string_view what, std::int64_t lowest, std::int64_t highest,
                      int most_digits = 12) {
    skip_blanks();
    std::int64_t value = 0;
    int digits = 0;
    for (;
         digits < most_digits && digits < std::ssize(rest_) && std::isdigit(std::uint8_t(rest_[digits])) != 0;
         ++digits)
      value = value * 10 + (rest_[digits] - '0');
    if (digits == 0 || value < lowest || value > highest)
      throw input_error(name(), "expected {}, from {} to {}, but found {}", what, lowest, highest,
                        rest_.empty() ? "the end of the file" : in_quotes(rest_.substr(0, 12)));
    rest_.remove_prefix(digits);
    return value;
  }

  std::uint32_t sample() {
    if (!raw_) return number("a pixel", 0, white_);
    std::uint32_t value = 0;
    for (int n = 0; n < sample_bytes(); ++n) value = value << 8 | std::uint8_t(rest_[n]);
    rest_.remove_prefix(sample_bytes());
    if (value > white_)
      throw input_error(name(), "a pixel is {}, above the largest level, {}", value, white_);
    return value;
  }

  std::uint32_t level(std::int64_t x) {
    if (bitmap_)
      return (raw_ ? rest_[x / 8] >> (7 - x % 8) & 1 : number("a pixel", 0, 1, 1)) != 0 ? 0 : white_;
    const std::uint32_t first = sample();
    if (!colored_) return first;
    const std::uint32_t green = sample();
    return grey(first, green, sample(), x);
  }

  void decode_row(std::span<std::byte> row) override {
    const std::int64_t width = layout_.shape[1];
    for (std::int64_t x = 0; x < width; ++x) store(row.data(), x, std::uint16_t(level(x)));
    if (raw_ && bitmap_) rest_.remove_prefix((width + 7) / 8);
    bytes_.release_before(std::to_address(rest_.begin()));
  }

  InputBytes bytes_;
  std::string_view rest_;
  bool raw_ = false;
  bool bitmap_ = false;
  bool colored_ = false;
};

}  // namespace

std::unique_ptr<ArrayReader> netpbm_reader(InputBytes bytes, const std::string& name,
                                           const Purpose& purpose) {
  return std::make_unique<NetpbmReader>(std::move(bytes), name, purpose);
}

}  // namespace gcac::io
