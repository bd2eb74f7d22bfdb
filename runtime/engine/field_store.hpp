#pragma once

#include <memory>
#include <span>

#include "runtime/core/machine.hpp"
#include "runtime/engine/device.hpp"
#include "runtime/prelude/layout.hpp"

namespace gcac {

prelude::Shape shape_of(const Coordinates& extents);

// What one copy of a field takes. A layer is an array or a plane.
struct Footprint {
  std::int64_t layers;
  std::int64_t layer_bytes;
  std::int64_t claim_layer_bytes;

  Footprint(const Field& field, const Storage& storage, const prelude::Shape& shape);
};

// One field on a device, double-buffered, and the way between its layout and plain cells.
class FieldStore {
 public:
  // All four must outlive it.
  FieldStore(Device& device, const Field& field, const Storage& storage, const prelude::Shape& shape);

  std::size_t allocated_bytes() const;

  // Makes the first copy, with every cell at the default.
  void create(const std::vector<Bits>& initial);
  bool exists() const { return current_ != nullptr || storage_.kind == Storage::Kind::Uniform; }

  Memory& current() const { return *current_; }
  // These two are made when first asked for.
  Memory& next();
  Memory& claims();
  void swap() { current_.swap(next_); }
  void forget_claims() { claims_.reset(); }

  // Keeps a third copy, to go back to.
  void save();
  void restore();

  // As in Engine.
  void read(std::int64_t first, std::span<std::byte> cells) const;
  void write(std::int64_t first, std::span<const std::byte> cells);
  // Whether the plan's guard would still hold after that write.
  bool accepts(std::int64_t first, std::span<const std::byte> cells) const;

  Bits uniform = 0;  // The value of a Uniform field.

 private:
  // The part of each array or plane that holds some cells.
  struct Window;
  Footprint footprint() const { return {field_, storage_, shape_}; }
  std::int64_t layers() const { return footprint().layers; }
  std::size_t layer_bytes() const { return footprint().layer_bytes; }
  std::size_t bytes() const { return layers() * layer_bytes(); }
  Window window(std::int64_t first, std::int64_t count) const;
  template <class Visit>
  void for_each_row(const Window& window, Visit visit) const;

  Device& device_;
  const Field& field_;
  const Storage& storage_;
  const prelude::Shape& shape_;
  std::unique_ptr<Memory> current_, next_, claims_, saved_;
  Bits saved_uniform_ = 0;
};

}  // namespace gcac
