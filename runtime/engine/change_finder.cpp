#include "runtime/engine/change_finder.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/cpu/parallel_for.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac {
namespace {

// Along an axis. The host goes through them all.
constexpr std::int64_t most_tiles = 64;
constexpr std::int64_t least_length = 4;

std::int64_t length_of(int rank, const prelude::Shape& shape) {
  return rank == 1 ? 1 : extents_of(shape)[rank - 1];
}

// The CPU's form of changes_cuda.hpp, for a row of tiles. It goes along whole rows, as memory does.
void find_changes(const prelude::Comparison& a, int right, std::int64_t down) {
  prelude::u8* const flags = a.flags + down * a.tiles_across;
  const std::int64_t last_row = down + 1 < a.tiles_down ? (down + 1) * a.tile_rows : a.rows;
  for (std::int64_t layer = 0; layer < a.layers; ++layer)
    for (std::int64_t row = down * a.tile_rows; row < last_row; ++row)
      for (int across = a.left; across < right; ++across) {
        if (flags[across] != 0) continue;
        const std::int64_t first = across * a.tile_words,
                           at = layer * a.layer_words + row * a.row_words + first,
                           words = across + 1 < a.tiles_across ? a.tile_words : a.row_words - first;
        if (std::memcmp(a.before + at, a.after + at, 4 * words) != 0) flags[across] = 1;
      }
}

}  // namespace

ChangeFinder::ChangeFinder(Device& device, Function* kernel, int rank, const prelude::Shape& shape)
    : device_(device), kernel_(kernel), rank_(rank), shape_(shape) {
  const std::int64_t grain = rank == 1 ? prelude::fold_cells : prelude::packet_cells;
  width_ = divide_up(shape.width, grain * most_tiles * (rank == 1 ? most_tiles : 1)) * grain;
  length_ = std::max(least_length, divide_up(length_of(rank, shape), most_tiles));
  none_.across = int(std::max<std::int64_t>(shape.width / width_, 1));
  none_.down = int(std::max<std::int64_t>(length_of(rank, shape) / length_, 1));
  none_.flags.resize(std::size_t(none_.across) * none_.down);
  flags_ = device.allocate(none_.flags.size());
}

Region ChangeFinder::region_of(const TileBox& box) const {
  const Span across = {box.left * width_, box.right < none_.across ? box.right * width_ : shape_.width};
  if (rank_ == 1) return {across};
  return {{box.top * length_, box.bottom < none_.down ? box.bottom * length_ : length_of(rank_, shape_)},
          box.right - box.left < none_.across ? across : Span()};
}

void ChangeFinder::compare(FieldStore& field, const TileBox& box) {
  if (field.layers() == 0) return;
  const std::int64_t rows_a_position = rank_ == 3 ? shape_.height : 1;
  // NOLINTBEGIN(performance-no-int-to-ptr): addresses on the device
  const prelude::Comparison a = {.before = reinterpret_cast<const prelude::u32*>(field.current().address()),
                                 .after = reinterpret_cast<const prelude::u32*>(field.next().address()),
                                 .flags = reinterpret_cast<prelude::u8*>(flags_->address()),
                                 .layers = field.layers(),
                                 .layer_words = std::int64_t(field.layer_bytes()) / 4,
                                 .rows = shape_.rows,
                                 .row_words = field.row_bytes() / 4,
                                 .tile_rows = length_ * rows_a_position,
                                 .tile_words = width_ / prelude::packet_cells * field.bytes_a_packet() / 4,
                                 .tiles_across = none_.across,
                                 .tiles_down = none_.down,
                                 .left = box.left,
                                 .top = box.top};
  // NOLINTEND(performance-no-int-to-ptr)
  const std::int64_t columns = box.right - box.left, rows = box.bottom - box.top;
  // A few large tiles, as in three dimensions, must fill a GPU too.
  const std::int64_t blocks_a_tile =
      std::clamp<std::int64_t>(most_tiles * most_tiles / (columns * rows), 1, most_tiles);
  if (kernel_ != nullptr)
    return kernel_->launch({{columns, rows, blocks_a_tile}, {prelude::comparison_threads, 1}},
                           std::bit_cast<std::array<std::int64_t, sizeof a / 8>>(a));
  device_.finish();
  cpu::parallel_for(device_.processors(), rows, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t down = box.top + first; down < box.top + last; ++down) find_changes(a, box.right, down);
  });
}

TileSet ChangeFinder::changes() const {
  TileSet changed = none_;
  flags_->download(0, std::as_writable_bytes(std::span(changed.flags)));
  return changed;
}

}  // namespace gcac
