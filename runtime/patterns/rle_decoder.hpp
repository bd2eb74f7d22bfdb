#pragma once

#include "runtime/patterns/formats.hpp"

namespace gcac::patterns {

// Turns run-length text such as "bo$2bo$3o" into runs of live cells. States 1 to 24 are A to X, and each
// further 24 put a small letter before that: from p on in Golly's dialect, and from a on in MCell's.
class RleDecoder {
 public:
  enum class Dialect { Golly, MCell };

  // `lines` tells the place of a fault.
  RleDecoder(const Lines& lines, Dialect dialect, const RunVisitor& visitor)
      : lines_(lines), dialect_(dialect), visitor_(visitor) {}

  // A count or a state may go on in the next piece.
  void take(std::string_view piece);
  void finish();

 private:
  void take(char letter);
  void cells(int state);
  void advance(std::int64_t& coordinate);

  const Lines& lines_;
  Dialect dialect_;
  const RunVisitor& visitor_;
  std::int64_t x_ = 0;
  std::int64_t y_ = 0;
  std::optional<std::int64_t> count_;
  int prefix_ = 0;
};

}  // namespace gcac::patterns
