#include "runtime/engine/launches.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/engine/field_store.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac {
namespace {

// Of a row, for each lane of a flank. A flank has halos and short strips, so its lanes cost several times
// more.
constexpr int least_lanes_for_a_flank = 24;

double cells_of(const prelude::Shape& shape) { return double(shape.width) * double(shape.rows); }

bool wraps_packets(const StripPlan& chain, const Grid& grid) {
  return chain.unit == prelude::packet_cells && grid.boundaries[0] == Boundary::Wrap;
}

class Strips {
 public:
  Strips(const StripPlan& chain, int steps, const Grid& grid, const prelude::Shape& shape,
         const Region& region)
      : length_(grid.rank == 1 ? 1 : region.along.length()) {
    job_ = Dispatch().over(region).job;
    const std::int64_t width = grid.rank == 1 ? region.along.length() : region.across.length();
    job_.columns = int(divide_up(width > 0 ? width : shape.width, chain.unit));
    // One lane of a halo may be the short packet that ends a row.
    const int reach = steps * chain.side, missing = reach > 0 && wraps_packets(chain, grid)
                                                        ? shape.packets * chain.unit - shape.width
                                                        : 0;
    job_.halo = int(divide_up(reach + missing, chain.unit));
    job_.tiles = grid.rank == 3
                     ? int(divide_up(shape.height, chain.tile(steps).rows * chain.tile(steps).warps -
                                                       2 * steps * chain.margin))
                     : 1;
    // Every halo lane would be a partial packet, so the halo would be narrower than the stencil's reach.
    if (shape.width < reach) close_ring(chain, grid, shape);
  }

  // A whole row that wraps onto itself within the lanes needs no halo. Nor does a batch of an endless grid's
  // tiles, which have halos of their own.
  void close_ring(const StripPlan& chain, const Grid& grid, const prelude::Shape& shape) {
    const bool closes =
        wraps_packets(chain, grid) ? job_.columns == shape.packets : shape.width == job_.columns * chain.unit;
    if ((grid.boundaries[0] == Boundary::Wrap || grid.endless[0]) && closes && job_.columns <= warp)
      job_.halo = 0;
  }

  // Nor does a whole row whose ends are their own neighbours.
  void clamp_row(const StripPlan& chain, int steps, const prelude::Shape& shape) {
    const prelude::Width width =
        shape.width % chain.unit == 0 ? prelude::Width::Aligned : prelude::Width::Ragged;
    if (chain.clamps_shifts && prelude::shifts_can_clamp(chain.unit, width, steps) &&
        job_.columns == divide_up(shape.width, chain.unit) && job_.columns <= warp)
      job_.halo = 0;
  }

  // Leaves the strips only the cells that are clear of the slower form, where that is most of them.
  void cut_off_slabs(const StripPlan& chain, const Grid& grid, const prelude::Shape& shape) {
    const auto slabs_of = [](std::int64_t first, std::int64_t last, std::int64_t margin, std::int64_t end) {
      return prelude::Slabs{prelude::i16(std::max<std::int64_t>(margin - first, 0)),
                            prelude::i16(std::max<std::int64_t>(last - (end - margin), 0))};
    };
    if (grid.rank == 1) return;
    if (length_ > 4 * chain.slow_rows) {
      job_.ends = slabs_of(job_.first, job_.last, chain.slow_rows, whole(grid, shape).last);
      job_.first += job_.ends.before;
      job_.last -= job_.ends.after;
      length_ = job_.last - job_.first;
    }
    const bool has_row_ends = grid.boundaries[0] != Boundary::Wrap || shape.width % chain.unit != 0;
    // Without a halo, the lanes form a ring, which must stay whole.
    if (!chain.has_slow_flanks || !has_row_ends || job_.halo == 0) return;
    if (job_.columns < least_lanes_for_a_flank * (job_.halo + 1)) return;
    const int left = job_.left / chain.unit;
    job_.flanks = slabs_of(left, left + job_.columns, job_.halo, shape.width / chain.unit);
    job_.left += job_.flanks.before * chain.unit;
    job_.columns -= job_.flanks.before + job_.flanks.after;
  }

  prelude::Job with_rows(std::int64_t rows) const {
    prelude::Job job = job_;
    job.strip_rows = int(rows);
    job.strips = divide_up(length_, rows) * job.tiles;
    return job;
  }

  // As lanes_cuda.hpp deals them out.
  std::int64_t warps(std::int64_t strips) const { return warps(strips, job_.columns); }
  std::int64_t warps(std::int64_t strips, std::int64_t columns) const {
    const std::int64_t period = columns + 2 * job_.halo;
    if (prelude::keeps_rows_whole(period, job_.halo)) return divide_up(strips, warp / period);
    return divide_up(strips * period - 2 * job_.halo, warp - 2 * job_.halo);
  }

  // The shortest strips that make at most this many warps, or else whole ones.
  std::int64_t rows_for(std::int64_t most_warps) const { return rows_for(most_warps, job_.columns); }
  std::int64_t rows_for(std::int64_t most_warps, std::int64_t columns) const {
    std::int64_t low = 1, high = length_;
    while (low < high) {
      const std::int64_t middle = (low + high) / 2;
      if (warps(with_rows(middle).strips, columns) <= most_warps)
        high = middle;
      else
        low = middle + 1;
    }
    return low;
  }

  // Equal strips, about so many percent as long as these.
  std::int64_t scaled(std::int64_t rows, int percent) const {
    if (percent == 100) return rows;
    return divide_up(length_, std::clamp<std::int64_t>(divide_up(length_, rows) * 100 / percent, 1, length_));
  }

  std::int64_t length() const { return length_; }

 private:
  prelude::Job job_ = {};
  std::int64_t length_;
};

// Each strip computes `overlap` rows only to get started, so strips should be long; but every scheduler
// needs a warp or two, and a last wave that is nearly empty costs as much as a full one.
std::int64_t gpu_strip_rows(const Strips& strips, std::int64_t overlap, int multiprocessors,
                            int resident_blocks) {
  const std::int64_t schedulers = multiprocessors * (strip_threads / warp);
  std::int64_t best = 1;
  double least = 1e300;
  for (int share = 1; share <= resident_blocks; ++share) {
    const std::int64_t rows = strips.rows_for(schedulers * share);
    const double turns = double(divide_up(strips.warps(strips.with_rows(rows).strips), schedulers));
    const double time = double(rows + overlap) * (turns + 1);
    if (time < least) std::tie(least, best) = std::pair(time, rows);
  }
  // With rows to spare, several waves even out the slower strips at the border.
  const std::int64_t waves = best / (32 * std::max<std::int64_t>(overlap, 2));
  return waves > 1 ? strips.rows_for(schedulers * resident_blocks * waves) : best;
}

// The same where a strip has a whole block, which keeps its multiprocessor busy.
std::int64_t gpu_block_rows(const Strips& strips, std::int64_t overlap, std::int64_t blocks_at_once) {
  std::int64_t best = 1;
  double least = HUGE_VAL;
  for (std::int64_t parts = 1; parts <= std::min(strips.length(), blocks_at_once); ++parts) {
    const std::int64_t rows = divide_up(strips.length(), parts);
    const std::int64_t waves = divide_up(strips.warps(strips.with_rows(rows).strips), blocks_at_once);
    if (const auto time = double((rows + overlap + 1) * waves); time < least)
      std::tie(least, best) = std::pair(time, rows);
  }
  return best;
}

}  // namespace

Dispatch strips_dispatch(const Chain& fused, int steps, const Grid& grid, const prelude::Shape& shape,
                         const Region& region, const Device& device, int resident_blocks) {
  const StripPlan& chain = *fused.strips();
  Strips strips(chain, steps, grid, shape, region);
  const std::int64_t overlap = steps * chain.span;
  const double work = cells_of(shape_of(extents_of(region, grid, extents_of(shape)))) * fused.cost * steps;
  if (device.target() == Target::Cpu) {
    // A shorter row is better served by several bands of rows side by side in a vector.
    const int widest = prelude::most_cpu_lanes * prelude::packet_cells;
    if (shape.width == widest || shape.width == widest / 2) strips.close_ring(chain, grid, shape);
    // A whole number of strips for each thread, short enough that the next finds its halo in the cache.
    // Shorter ones start slower, but let a thread take more from one that is behind.
    const std::int64_t threads = device.processors(), rows = threads == 1 ? 512 : 256;
    const std::int64_t count = threads * divide_up(strips.length(), threads * rows);
    const std::int64_t usual =
        std::max(divide_up(strips.length(), count), std::min(strips.length(), overlap));
    return {{.work = work}, strips.with_rows(strips.scaled(usual, chain.length_percent))};
  }
  strips.close_ring(chain, grid, shape);
  if (steps == fused.passes[0].steps) {
    strips.clamp_row(chain, steps, shape);
    strips.cut_off_slabs(chain, grid, shape);
  }
  const Tile tile = chain.tile(steps);
  const std::int64_t usual = tile.warps > 1
                                 ? gpu_block_rows(strips, overlap, device.processors() * resident_blocks)
                                 : gpu_strip_rows(strips, overlap, device.processors(), resident_blocks);
  prelude::Job job = strips.with_rows(strips.scaled(usual, chain.length_percent));
  job.warps = int(strips.warps(job.strips));
  if (job.ends.before + job.ends.after > 0)
    job.ends.warps = int(strips.warps(job.tiles, job.columns + job.flanks.before + job.flanks.after));
  if (const int lanes = std::max(job.flanks.before, job.flanks.after); lanes > 0) {
    // Each multiprocessor gets an equal part of the slabs: about one block.
    const std::int64_t room = device.processors() * (tile.warps > 1 ? 1 : strip_threads / warp);
    job.flank_rows = int(std::min<std::int64_t>(
        strips.rows_for(std::max<std::int64_t>(room / 2 - job.ends.warps, room / 4), lanes), job.strip_rows));
    job.flanks.warps = int(strips.warps(strips.with_rows(job.flank_rows).strips, lanes));
  }
  const std::int64_t warps = job.warps + 2 * (job.flanks.warps + job.ends.warps);
  return {{{divide_up(warps * tile.warps, threads_of(tile) / warp), 1, 1}, {threads_of(tile), 1}, work}, job};
}

std::int64_t strips_overrun(const StripPlan& chain, const Grid& grid, std::int64_t length) {
  if (grid.rank == 1) return (warp + 1) * chain.unit;
  // The last strip is as long as the others, and so overruns the grid by less than a strip's length or their
  // number.
  return chain.overrun + std::int64_t(std::sqrt(length)) + 1;
}

std::optional<Dispatch> resident_dispatch(const StripPlan& chain, const Grid& grid,
                                          const prelude::Shape& shape) {
  Strips strips(chain, 1, grid, shape, {whole(grid, shape)});
  strips.close_ring(chain, grid, shape);
  const prelude::Job job = strips.with_rows(1);
  const std::int64_t threads = strips.warps(job.strips) * warp;
  if (!chain.resident || threads > resident_threads) return std::nullopt;
  return Dispatch{{.threads = {threads, 1}}, job};
}

const Chain* chain_in_block(const Plan& plan, const RulePlan& rule) {
  return rule.chain >= 0 && plan.chains[rule.chain].strips() != nullptr ? &plan.chains[rule.chain] : nullptr;
}

prelude::Job block_job(const Program& program, const Plan& plan, const RulePlan& rule,
                       const prelude::Shape& shape, int warps) {
  const Chain* chain = chain_in_block(plan, rule);
  if (chain == nullptr) return cells_block_job(rule, shape);
  const Grid& grid = program[chain->strips()->grid];
  Strips strips(*chain->strips(), 1, grid, shape, {whole(grid, shape)});
  strips.close_ring(*chain->strips(), grid, shape);
  // The shortest strips that give each warp only one turn.
  prelude::Job job = strips.with_rows(strips.rows_for(warps));
  job.warps = int(strips.warps(job.strips));
  return job;
}

bool can_exchange(const ExchangePlan& chain, const prelude::Shape& shape, std::int64_t distance) {
  return std::has_single_bit(unsigned(shape.width)) && shape.width >= warp << chain.thread_bits &&
         distance > 0 && distance < shape.width && std::has_single_bit(std::uint64_t(distance));
}

Dispatch exchange_dispatch(const ExchangePlan& chain, const Kernel& kernel, const prelude::Shape& shape,
                           std::span<std::int64_t> steps) {
  const std::int64_t in_lanes = warp - 1;
  std::uint64_t in_thread = 0;
  std::int64_t count = 0;
  for (; count < kernel.steps && count * kernel.step_words < std::ssize(steps); ++count) {
    const std::uint64_t wider = in_thread | (steps[count * kernel.step_words] & ~in_lanes);
    if (std::popcount(wider) > chain.thread_bits) break;
    in_thread = wider;
  }
  for (std::uint64_t bit = warp; std::popcount(in_thread) < chain.thread_bits; bit *= 2) in_thread |= bit;
  for (std::int64_t step = 0; step < count; ++step) {
    std::int64_t& distance = steps[step * kernel.step_words];
    distance = std::popcount((in_thread | in_lanes) & (distance - 1));
  }
  const std::int64_t threads = shape.rows * (shape.width >> chain.thread_bits);
  return {{{divide_up(threads, exchange_threads), 1, 1}, {exchange_threads, 1}},
          {.steps = int(count), .thread_mask = int(in_thread)}};
}

}  // namespace gcac
