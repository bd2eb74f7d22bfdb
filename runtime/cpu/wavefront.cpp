#include "runtime/cpu/wavefront.hpp"

#include <algorithm>
#include <vector>

#include "runtime/cpu/parallel_for.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::cpu {
namespace {

// A call of the work should dwarf its own cost.
constexpr std::int64_t least_bytes_a_call = 32 << 10;
// More bands than threads even out their speeds.
constexpr std::int64_t bands_a_thread = 4;

struct Stretch {
  std::int64_t first, last;
};

// What each pass does of an axis, in one turn: it starts as `base`, and both ends move inwards by `slope` a
// pass. The turn covers only what lies in `window`, which moves back by the reach.
struct Turn {
  Stretch base;
  std::int64_t slope;
  Stretch window;
  std::int64_t reach;

  Stretch of(int pass) const {
    return {std::max(base.first + pass * slope, window.first - pass * reach),
            std::min(base.last - pass * slope, window.last - pass * reach)};
  }
};

// A band narrows with each pass, and so needs nothing from outside. The gap at its start, where `base` is
// empty, widens, and can be filled once the bands on both sides are done.
void add_turns(std::vector<Turn>& turns, Stretch base, std::int64_t reach, int passes, std::int64_t stride) {
  const std::int64_t slope = base.first == base.last ? -reach : reach;
  for (std::int64_t front = base.first; front < base.last + (passes - 1) * (reach - slope); front += stride)
    turns.push_back({base, slope, {front, front + stride}, reach});
}

// Positions below 0 are at the other end.
template <class Visit>
void for_wrapped(Stretch stretch, std::int64_t length, Visit visit) {
  if (stretch.first >= stretch.last) return;
  if (stretch.first < 0) visit(length + stretch.first, length + std::min<std::int64_t>(stretch.last, 0));
  if (stretch.last > 0) visit(std::max<std::int64_t>(stretch.first, 0), stretch.last);
}

// The bands that an axis has room for. The gaps at a band's two ends must not meet.
std::int64_t room_for_bands(const Lines::Axis& axis, std::int64_t passes) {
  return axis.length / std::max<std::int64_t>(1, 2 * (passes - 1) * axis.reach);
}

}  // namespace

Wavefront::Wavefront(const Lines& lines, int threads, std::int64_t cache_bytes)
    : lines_(lines), threads_(threads), cache_bytes_(cache_bytes) {
  const std::int64_t slices_in_cache = cache_bytes / (lines.bytes * lines.across.length);
  // Slices of one line cannot be cut into tiles, so fewer of them have to do.
  const int fewest = lines.across.length > 1 ? shallowest : shallowest / 2;
  most_passes_ = int(std::clamp<std::int64_t>(slices_in_cache / lines.along.reach - 2, fewest, deepest));
  while (most_passes_ > 1 && room_for_bands(lines.along, most_passes_) < threads) --most_passes_;
}

void Wavefront::run(int passes, const Work& work) const {
  const Lines::Axis &across = lines_.across, &along = lines_.along;
  // Slices that are too large for the cache are cut into tiles, which go along one after another.
  const std::int64_t tile =
      std::max(cache_bytes_ / (lines_.bytes * (passes + 2) * along.reach), 2 * passes * across.reach);
  const bool is_tiled = 2 * tile <= across.length;
  std::vector<Turn> tiles;
  if (is_tiled)
    for (const std::int64_t end : {across.length, std::int64_t(0)})
      add_turns(tiles, {0, end}, across.reach, passes, tile);
  else
    tiles.push_back({{0, across.length}, 0, {0, across.length}, 0});

  const auto take_turn = [&](int pass, Stretch lines, Stretch slices) {
    for_wrapped(slices, along.length, [&](std::int64_t first_slice, std::int64_t last_slice) {
      if (!is_tiled) return work(pass, first_slice * across.length, last_slice * across.length);
      for (std::int64_t slice = first_slice; slice < last_slice; ++slice)
        for_wrapped(lines, across.length, [&](std::int64_t first, std::int64_t last) {
          work(pass, slice * across.length + first, slice * across.length + last);
        });
    });
  };
  const std::int64_t stride = divide_up(least_bytes_a_call, lines_.bytes * (is_tiled ? tile : across.length));
  const std::int64_t bands =
      threads_ == 1 ? 1 : threads_ * std::min(bands_a_thread, room_for_bands(along, passes) / threads_);
  const auto do_band = [&](std::int64_t band, bool is_gap) {
    std::vector<Turn> turns;
    add_turns(turns, {along.length * band / bands, along.length * (band + (is_gap ? 0 : 1)) / bands},
              along.reach, passes, stride);
    for (const Turn& of_lines : tiles)
      for (const Turn& of_slices : turns)
        for (int pass = 0; pass < passes; ++pass) take_turn(pass, of_lines.of(pass), of_slices.of(pass));
  };
  for (const bool is_gap : {false, true})
    parallel_for(threads_, bands, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t band = first; band < last; ++band) do_band(band, is_gap);
    });
}

}  // namespace gcac::cpu
