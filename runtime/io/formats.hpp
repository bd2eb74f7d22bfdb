#pragma once

// Each format's reader and writer. Others use them through array.hpp.

#include "runtime/io/array.hpp"
#include "runtime/io/input_bytes.hpp"
#include "runtime/support/files.hpp"

namespace gcac::io {

std::unique_ptr<ArrayReader> npy_reader(InputBytes bytes, const std::string& name);
std::unique_ptr<ArrayReader> table_reader(InputBytes bytes, const std::string& name);
std::unique_ptr<ArrayReader> png_reader(InputBytes bytes, const std::string& name);
std::unique_ptr<ArrayReader> netpbm_reader(InputBytes bytes, const std::string& name);

// No deflate stream grows by more, so a header that claims more is false.
constexpr std::uint64_t best_deflate_ratio = 1032;

// Rec. 601, in integers, so that a grey keeps its level exactly.
inline std::uint32_t luma(std::uint32_t red, std::uint32_t green, std::uint32_t blue) {
  return (299 * red + 587 * green + 114 * blue + 500) / 1000;
}

// The base of a reader whose format yields a row at a time.
class RowReader : public ArrayReader {
 protected:
  using ArrayReader::ArrayReader;
  virtual void decode_row(std::span<std::byte> row) = 0;

 private:
  void decode(std::span<std::byte> elements) final;

  std::vector<std::byte> row_;
  std::span<const std::byte> unread_;
};

}  // namespace gcac::io
