#pragma once

// How work is cut up for a device. These are pure functions of the plan, the grid and the device.

#include <cstdint>
#include <span>

#include "runtime/engine/cells_launch.hpp"
#include "runtime/engine/split.hpp"

namespace gcac {

// The threads of a block, which the kernels are compiled for.
constexpr int strip_threads = 128, resident_threads = 512, exchange_threads = 128;
inline int threads_of(Tile tile) { return tile.warps > 1 ? tile.warps * int(warp) : strip_threads; }

struct Dispatch {
  Launch launch;
  prelude::Job job = {};

  Dispatch& over(Span span) {
    job.first = int(span.first);
    job.last = int(span.last);
    if (launch.local) launch.local->first = span.first;
    return *this;
  }
  // Several such launches may overlap, so they join no wavefront.
  Dispatch& over(const Region& region) {
    job.left = int(region.across.first);
    job.right = int(region.across.last);
    launch.local.reset();
    return over(region.along);
  }
};

Dispatch strips_dispatch(const Chain& fused, int steps, const Grid& grid, const prelude::Shape& shape,
                         const Region& region, const Device& device, int resident_blocks);
// How far beyond a span of this length, or a shorter one, the strips may load.
std::int64_t strips_overrun(const StripPlan& chain, const Grid& grid, std::int64_t length);
// No dispatch if the grid is too large for one block.
std::optional<Dispatch> resident_dispatch(const StripPlan& chain, const Grid& grid,
                                          const prelude::Shape& shape);
// For a run of a batch: the chain that takes a rule's place there, if any; and the job of either in one
// block.
const Chain* chain_in_block(const Plan& plan, const RulePlan& rule);
prelude::Job block_job(const Program& program, const Plan& plan, const RulePlan& rule,
                       const prelude::Shape& shape, int warps);

bool can_exchange(const ExchangePlan& chain, const prelude::Shape& shape, std::int64_t distance);
// For the rows of `shape`. Takes as many of the steps as one pass can, and replaces each one's distance by
// its place in the pass.
Dispatch exchange_dispatch(const ExchangePlan& chain, const Kernel& kernel, const prelude::Shape& shape,
                           std::span<std::int64_t> steps);

}  // namespace gcac
