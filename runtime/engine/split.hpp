#pragma once

// What the engine asks when it has only a slab of each grid, and other processes have the rest. Cells keep
// the coordinates and addresses that they have in the whole grid, so the kernels are the same.

#include <functional>
#include <span>

#include "runtime/core/engine.hpp"
#include "runtime/engine/device.hpp"
#include "runtime/prelude/layout.hpp"

namespace gcac {

class Workspace;

// Positions from `first` up to `last` along a grid's last axis. In one dimension they are cells, and a span
// is cut only at multiples of prelude::fold_cells.
struct Span {
  std::int64_t first = 0;
  std::int64_t last = 0;

  std::int64_t length() const { return last - first; }
  auto operator<=>(const Span&) const = default;  // NOLINT(modernize-use-nullptr): a fault of that check
};

// The cells that a launch covers.
struct Region {
  Span along;   // The last axis.
  Span across;  // x, in two or three dimensions, from the start of a packet. Empty for all of it.

  auto operator<=>(const Region&) const = default;  // NOLINT(modernize-use-nullptr): as above
};

inline Coordinates extents_of(const prelude::Shape& shape) {
  return {shape.width, shape.height, shape.depth};
}
inline Span whole(const Grid& grid, const prelude::Shape& shape) {
  return {0, extents_of(shape)[grid.rank - 1]};
}

// The extents of a span's cells, or of a region's.
inline Coordinates extents_of(Span span, const Grid& grid, Coordinates extents) {
  extents[grid.rank - 1] = span.length();
  return extents;
}
inline Coordinates extents_of(const Region& region, const Grid& grid, Coordinates extents) {
  if (region.across.length() > 0) extents[0] = region.across.length();
  return extents_of(region.along, grid, extents);
}

// All processes make the same calls in the same order.
class Split {
 public:
  // Launches each of its kernels over all the spans, before the next kernel.
  using Launcher = std::function<void(std::span<const Span>)>;

  // Of a grid whose last axis has this length. It may be empty.
  virtual Span own(const Grid& grid, std::int64_t length) const = 0;
  // Refuses a plan whose links reach too far, or whose slabs do not fit.
  virtual void admit(const Plan& plan, Device& device, const State& state) = 0;

  // Fetch the cells that the work needs from other slabs, and have it launched on spans that cover this one.
  virtual void for_each_region(Workspace& workspace, const RulePlan& rule, const State& state,
                               const Launcher& launch) = 0;
  virtual void for_each_region(Workspace& workspace, const Chain& chain, const Kernel& pass,
                               const Launcher& launch) = 0;

  // A fold's words from every slab, in order. Only the first process gets more than its own.
  virtual std::vector<Bits> gather(std::vector<Bits> words) = 0;
  // Whether something holds in every slab. All processes get the answer.
  virtual bool in_all(bool holds) = 0;

 protected:
  ~Split() = default;
};

}  // namespace gcac
