#pragma once

// Each format's reader and writer. Others use them through array.hpp.

#include "runtime/io/array.hpp"
#include "runtime/io/input_bytes.hpp"
#include "runtime/support/files.hpp"

namespace gcac::io {

std::unique_ptr<ArrayReader> npy_reader(InputBytes bytes, const std::string& name, const Purpose& purpose);
std::unique_ptr<ArrayReader> table_reader(InputBytes bytes, const std::string& name, const Purpose& purpose);
// Of a table, for a purpose that has a part or is a series.
std::unique_ptr<ArrayReader> column_reader(InputBytes bytes, const std::string& name, const Purpose& purpose);
std::unique_ptr<ArrayReader> npz_reader(InputBytes bytes, const std::string& name, const Purpose& purpose);
std::unique_ptr<ArrayReader> netcdf_reader(InputBytes bytes, const std::string& name, const Purpose& purpose);
std::unique_ptr<ArrayReader> esri_reader(InputBytes bytes, const std::string& name, const Purpose& purpose);
std::unique_ptr<ArrayReader> png_reader(InputBytes bytes, const std::string& name, const Purpose& purpose);
std::unique_ptr<ArrayReader> netpbm_reader(InputBytes bytes, const std::string& name, const Purpose& purpose);

// No deflate stream grows by more, so a header that claims more is false.
constexpr std::uint64_t best_deflate_ratio = 1032;

// The base of a reader whose format yields a row at a time.
class RowReader : public ArrayReader {
 protected:
  RowReader(std::string name, const Purpose& purpose)
      : ArrayReader(std::move(name)), wants_levels_(purpose.values == Purpose::Values::Integers) {}
  virtual void decode_row(std::span<std::byte> row) = 0;
  // Rec. 601, in integers, so that a grey keeps its level exactly. Two colours may have one level, so for
  // integers any is refused.
  std::uint32_t grey(std::uint32_t red, std::uint32_t green, std::uint32_t blue, std::int64_t x) const;

  bool wants_levels_;
  std::int64_t y_ = 0;  // The row that is being decoded.

 private:
  void decode(std::span<std::byte> elements) final;

  std::vector<std::byte> row_;
  std::span<const std::byte> unread_;
};

}  // namespace gcac::io
