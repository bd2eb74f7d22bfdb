#pragma once

#include <memory>
#include <optional>
#include <span>

#include "runtime/core/machine.hpp"
#include "runtime/engine/split.hpp"
#include "runtime/prelude/stored_cells.hpp"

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

  // Makes the first copy, with every cell at the default. With a slab, only those cells are ours, and
  // others have no memory until they are committed.
  void create(const std::vector<Bits>& initial, int rank, std::optional<Span> slab);
  void commit(Span span);
  // Whether it has been created, with room for the present shape.
  bool exists() const {
    return (current_ != nullptr && current_->size() >= bytes()) || storage_.kind == Storage::Kind::Uniform;
  }

  const Storage& storage() const { return storage_; }
  const prelude::Shape& shape() const { return shape_; }
  std::int64_t layers() const { return footprint().layers; }
  std::size_t layer_bytes() const { return footprint().layer_bytes; }
  std::size_t bytes() const { return layers() * layer_bytes(); }
  // In one layer: of a row, and of 128 cells.
  std::int64_t row_bytes() const;
  std::int64_t bytes_a_packet() const;
  // Whether cells are stored in another type than the field's.
  bool converts() const { return storage_.is_odd || storage_.type.bytes() != field_.type.bytes(); }

  Memory& current() const { return *current_; }
  // Its first element, for code that serves any layout.
  prelude::StoredCells stored_cells() const;
  bool has_next() const { return next_ != nullptr; }
  // These two are made when first asked for.
  Memory& next();
  Memory& claims();
  void copy_to_next();
  void swap() { current_.swap(next_); }
  // Leaves the current copy to its other owners, and goes on with a new one.
  void detach();
  void forget_claims() { claims_.reset(); }

  // Keeps a third copy, to go back to.
  void save();
  void restore();

  // The bytes of the current copy that hold a span: a piece of each array or plane.
  struct Piece {
    std::size_t offset, size;
  };
  std::vector<Piece> pieces(Span span) const {
    return pieces(span, layers(), storage_.kind, storage_.type.bytes());
  }

  // The numbers of the cells that are ours.
  Span own_cells() const;
  // As in Engine. Cells of other slabs are not written, and cannot be read.
  void read(std::int64_t first, std::span<std::byte> cells) const;
  void write(std::int64_t first, std::span<const std::byte> cells);
  // As Engine::read_bits and write_bits, but only for a field that is one plane with no padding and no guard.
  bool is_one_whole_plane() const;
  void read_bits(std::span<std::uint64_t> bits) const;
  void write_bits(std::span<std::uint64_t> bits);
  // To read one element of a cell without waiting: its share of each layer goes to a word of `words`.
  // The last function makes the value from them.
  int words_of_element() const { return storage_.kind == Storage::Kind::Planes ? storage_.bits : 1; }
  void copy_element(std::int64_t cell, std::int64_t element, Memory& words, std::size_t offset) const;
  Bits element_from(std::int64_t cell, std::span<const Bits> words) const;
  // Whether the plan's guard would still hold after that write.
  bool accepts(std::int64_t first, std::span<const std::byte> cells) const;

  Bits uniform = 0;  // The value of a Uniform field.
  // An odd field may be unable to hold its default. Until it is written, which is then whole, it only seems
  // to.
  bool is_blank = false;

 private:
  // The part of each array or plane that holds some cells.
  struct Window;
  Footprint footprint() const { return {field_, storage_, shape_}; }
  std::vector<Piece> pieces(Span span, std::int64_t count, Storage::Kind kind, std::int64_t cell_bytes) const;
  std::vector<Piece> claim_pieces(Span span) const;
  std::unique_ptr<Memory> allocate(std::size_t size, bool is_for_claims);
  // As read and write, with cells of the storage's type.
  void read_stored(std::int64_t first, std::span<std::byte> cells) const;
  void write_stored(std::int64_t first, std::span<const std::byte> cells);
  Bits decoded(Bits stored) const { return storage_.is_odd ? 2 * stored + 1 : stored; }
  Window window(std::int64_t first, std::int64_t count) const;
  template <class Visit>
  void for_each_row(const Window& window, Visit visit) const;

  Device& device_;
  const Field& field_;
  const Storage& storage_;
  const prelude::Shape& shape_;
  std::unique_ptr<Memory> current_, next_, claims_, saved_;
  Bits saved_uniform_ = 0;
  int rank_ = 1;
  Span own_;
  bool is_slab_ = false;
  std::vector<Span> committed_;
};

}  // namespace gcac
