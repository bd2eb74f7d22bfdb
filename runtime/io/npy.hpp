#pragma once

// The header of NumPy's .npy format, versions 1 to 3.

#include "runtime/io/array.hpp"

namespace gcac::io {

struct NpyHeader {
  char kind = 'u';  // NumPy's letter: b, u, i, f, or S for a string of bytes.
  int item_bytes = 1;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  std::size_t data_start = 0;
  std::int64_t data_bytes = 0;
};

constexpr std::size_t max_npy_header = 1 << 16;

// `start` is the file, or at least its first max_npy_header bytes.
NpyHeader parse_npy_header(std::string_view start, const std::string& name);

// Of a little-endian array in C order.
std::string npy_header(char kind, int item_bytes, const Shape& shape);
inline std::string npy_header(const Layout& layout) {
  return npy_header(kind_of(layout.element), bytes_of(layout.element), layout.shape);
}

}  // namespace gcac::io
