#pragma once

#include "runtime/engine/field_store.hpp"
#include "runtime/engine/tile_set.hpp"

namespace gcac {

// Cuts a grid into tiles along x and its last axis, and notes those in which a field's two copies differ.
class ChangeFinder {
 public:
  // `kernel` is that of changes_cuda.hpp, and null on a CPU. The last tile along an axis takes what is left
  // over.
  ChangeFinder(Device& device, Function* kernel, int rank, const prelude::Shape& shape);

  std::int64_t tile_width() const { return width_; }
  std::int64_t tile_length() const { return length_; }
  const TileSet& none() const { return none_; }
  Region region_of(const TileBox& box) const;

  void clear() { flags_->clear(); }
  void compare(FieldStore& field, const TileBox& box);
  // Since clear(). It waits for the device.
  TileSet changes() const;

 private:
  Device& device_;
  Function* kernel_;
  int rank_;
  prelude::Shape shape_;
  std::int64_t width_, length_;
  TileSet none_;
  std::unique_ptr<Memory> flags_;
};

}  // namespace gcac
