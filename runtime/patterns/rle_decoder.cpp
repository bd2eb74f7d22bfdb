#include "runtime/patterns/rle_decoder.hpp"

namespace gcac::patterns {

void RleDecoder::take(std::string_view piece) {
  for (const char letter : piece)
    if (letter != ' ' && letter != '\t') take(letter);
}

void RleDecoder::finish() {
  if (prefix_ != 0) cells(1);
  if (count_)
    throw input_error(lines_.place(), "the pattern ends after the count {}; is the file cut short?", *count_);
}

void RleDecoder::take(char letter) {
  constexpr int letters = 24, prefixes = 10;
  const bool is_golly = dialect_ == Dialect::Golly;
  const char first_prefix = is_golly ? 'p' : 'a';
  const bool is_state = letter >= 'A' && letter <= 'X';
  // Old two-state files mark some live cells with x, y or z.
  if (prefix_ != 0 && !is_state) cells(1);
  if (is_state) {
    cells(prefix_ * letters + letter - 'A' + 1);
  } else if (is_digit(letter)) {
    count_ = count_.value_or(0) * 10 + letter - '0';
    if (*count_ > max_coordinate / 10) throw input_error(lines_.place(), "a run count is too large");
  } else if (letter >= first_prefix && letter < first_prefix + prefixes) {
    prefix_ = letter - first_prefix + 1;
  } else if (letter == 'b' || letter == '.') {
    cells(0);
  } else if (letter == 'o' || letter == 'z') {
    cells(1);
  } else if (letter == '$') {
    x_ = 0;
    advance(y_);
  } else {
    throw input_error(lines_.place(), "{} is not a cell in {}", excerpt({&letter, 1}),
                      is_golly ? "RLE, which has b, o, $ and !, or . and A to X"
                               : "an MCell file, which has ., A to X and $");
  }
}

void RleDecoder::cells(int state) {
  if (state >= max_states) throw input_error(lines_.place(), "state {} is beyond the last, 255", state);
  const std::int64_t start = x_;
  advance(x_);
  prefix_ = 0;
  if (state != 0) visitor_({start, y_, x_ - start, state});
}

void RleDecoder::advance(std::int64_t& coordinate) {
  if (count_ == 0) throw input_error(lines_.place(), "a run count is 0");
  coordinate += count_.value_or(1);
  count_.reset();
  if (coordinate > max_coordinate) throw input_error(lines_.place(), "the pattern is too large");
}

}  // namespace gcac::patterns
