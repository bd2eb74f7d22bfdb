#include "runtime/engine/cells_launch.hpp"

#include <algorithm>
#include <bit>

#include "runtime/support/numbers.hpp"

namespace gcac {
namespace {

constexpr std::int64_t max_blocks_y = 65535;

std::optional<LocalLaunch> local_launch(const RulePlan& rule, const prelude::Shape& shape) {
  // A kernel multiplies two counts of lines.
  if (!rule.locality || shape.rows * shape.fold_chunks > 1 << 30) return std::nullopt;
  const auto axis = [&](std::int64_t length, int n) {
    return cpu::Lines::Axis{length, std::max<std::int64_t>(rule.locality->reach[n], 1)};
  };
  cpu::Lines lines = {.bytes = std::max<std::int64_t>(rule.locality->cell_bytes, 1) * shape.width};
  if (shape.depth > 1) {
    lines.across = axis(shape.height, 1);
    lines.along = axis(shape.depth, 2);
  } else if (shape.height > 1) {
    lines.along = axis(shape.height, 1);
  } else {
    // A single row's lines are its chunks. A link may cross the last, which is short.
    lines.along = {shape.fold_chunks, 2};
    lines.bytes /= shape.fold_chunks;
  }
  return LocalLaunch{lines, rule.locality->domain};
}

// A block clears and hands on its bins, so it takes many rows, as long as enough blocks are left to fill a
// GPU.
Launch tally_launch(const prelude::Shape& shape) {
  constexpr std::int64_t blocks_wanted = 2048, least_packets = 32;
  const std::int64_t across = divide_up(shape.packets, prelude::tally_packets),
                     rows = divide_up(least_packets, std::min(shape.packets, prelude::tally_packets));
  return {{across, std::min(divide_up(shape.rows, rows), divide_up(blocks_wanted, across)), 1},
          {cell_threads, 1}};
}

}  // namespace

Launch cells_launch(const RulePlan& rule, const prelude::Shape& shape) {
  if (rule.is_tally) return tally_launch(shape);
  if (const auto& tile = rule.tile)
    return {
        {divide_up(shape.width, tile->width()) * divide_up(shape.height, tile->height()) * shape.depth, 1, 1},
        {tile->threads(), 1}};
  std::int64_t across = divide_up(shape.width, rule.cells_per_thread);
  // Rows that share their neighbours find them in the cache if blocks are square. Memory prefers wide ones,
  // but a warp whose lanes cooperate cannot skip the part beyond the end of a row.
  const std::int64_t rows =
      rule.shares_rows || rule.whole_warps ? std::int64_t(std::bit_floor(std::uint64_t(shape.rows))) : 1;
  std::int64_t threads =
      std::min<std::int64_t>(std::bit_ceil(std::uint64_t(across)), std::max(warp, cell_threads / rows));
  if (rule.whole_warps) threads = std::max(threads, warp);
  if (rule.fold != RulePlan::Fold::None) {
    threads = warp;
    if (rule.cells_per_thread != prelude::packet_cells)
      across = shape.fold_chunks * warp;
    else
      across = divide_up(across, warp);
  }
  const std::int64_t down = divide_up(shape.rows, cell_threads / threads),
                     layers = divide_up(down, max_blocks_y);
  return {{divide_up(across, threads), divide_up(down, layers), layers},
          {threads, cell_threads / threads},
          double(shape.width) * double(shape.rows) * rule.cost,
          local_launch(rule, shape)};
}

bool gains_by_wavefronts(const RulePlan& rule) {
  return rule.locality && rule.locality->reach != Coordinates() &&
         rule.cost < 8 * double(rule.locality->cell_bytes);
}

prelude::Job cells_block_job(const RulePlan& rule, const prelude::Shape& shape) {
  std::int64_t across = divide_up(shape.width, rule.cells_per_thread);
  if (rule.whole_warps && rule.cells_per_thread != prelude::packet_cells)
    across = divide_up(across, warp) * warp;
  return {.reciprocal = prelude::u32(0xFFFFFFFF / across),
          .columns = int(across),
          .warps = int(divide_up(across * shape.rows, warp))};
}

}  // namespace gcac
