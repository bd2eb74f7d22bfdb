#pragma once

// One individual's migration, for both targets. kernel_source() defines `real`, `dimensions`,
// `has_one_range` and `cost` before this text.
// No trial point is stored: the cost computes each coordinate as it reads it, only (cost, trial) is
// reduced, and the winner is rebuilt from the counter-based generator.

#include "runtime/kernels/soma/job.hpp"
#include "runtime/kernels/soma/rank.hpp"
#include "runtime/kernels/thread_group.hpp"
#include "runtime/prelude/random.hpp"

namespace gcac::soma {

constexpr u32 groups = (dimensions + group_size - 1) / group_size, row_length = groups * group_size;

using Rank = TrialRank<real>;

struct alignas(16) Group {
  real coordinate[group_size];
};

GCAC_INLINE Range<real> range_of(const Search<real>& search, int coordinate) {
  if constexpr (has_one_range) return search.range;
  // So one load serves two coordinates of f32.
  return static_cast<const Range<real>*>(__builtin_assume_aligned(search.ranges, 16))[coordinate];
}

// The point at `distance` along a way. A coordinate that leaves the bounds is mirrored back: merely holding
// it there gathers the population on the walls.
struct TrialPoint {
  // Each target's own instruction. They differ only on a -0, which the mirroring below turns into 0.
  GCAC_INLINE static real within(real low, real high, real x) {
#ifdef __CUDACC__
    return fmin(fmax(x, low), high);
#else
    return prelude::minimum(prelude::maximum(x, low), high);
#endif
  }

  GCAC_INLINE real operator[](int i) const {
    const real x = prelude::fused(way[i], distance, start[i]);
    const auto [low, high] = range_of(search, i);
    return within(low, high, prelude::fused(real(2), within(low, high, x), -x));
  }

  const real* start;
  const real* way;
  real distance;
  const Search<real>& search;
};

class Migrant {
 public:
  // `memory` has room for job.batch + 1 rows, and `best` is shared by the thread group too.
  GCAC_INLINE Migrant(const Job& job, const Search<real>& search, u32 individual,
                      const Population<real>& before, Group* memory, Rank& best)
      : job_(job),
        search_(search),
        individual_(individual),
        before_(before),
        start_(memory),
        ways_(memory + groups),
        best_(best) {}

  GCAC_INLINE void move(const Population<real>& after) {
    job_.migration == 0 ? scatter() : migrate();
    thread_group::wait();
    for (u32 group = thread_group::member(); group < groups; group += thread_group::size())
      row_of(after, individual_)[group] = start_[group];
    if (thread_group::member() == 0) after.costs[individual_] = best_.cost();
  }

 private:
  static constexpr u32 ways_call = 0, scatter_call = 1;

  GCAC_INLINE static Group* row_of(const Population<real>& population, u32 individual) {
    return reinterpret_cast<Group*>(population.positions) + u64(individual) * groups;
  }
  GCAC_INLINE static real* coordinates(Group* row) {
    return static_cast<real*>(__builtin_assume_aligned(row, alignof(Group)));
  }

  GCAC_INLINE TrialPoint point(u32 way, u32 step) const {
    return {coordinates(start_), coordinates(ways_ + way * groups), real(int(step) + 1) * search_.step,
            search_};
  }

  GCAC_INLINE void scatter() {
    for (u32 i = thread_group::member(); i < row_length; i += thread_group::size()) {
      const real fraction =
          prelude::words_to_uniform(prelude::philox(job_.seed, individual_, i, 0, scatter_call).word[0]);
      const auto [low, high] = range_of(search_, int(i));
      coordinates(start_)[i] = prelude::minimum(prelude::fused(fraction, high - low, low), high);
    }
    thread_group::wait();
    const real* position = coordinates(start_);
    if (thread_group::member() == 0) best_ = Rank::of(cost(position, search_.data), 0);
  }

  GCAC_INLINE void migrate() {
    for (u32 group = thread_group::member(); group < groups; group += thread_group::size())
      start_[group] = row_of(before_, individual_)[group];
    if (thread_group::member() == 0) best_ = Rank::of(before_.costs[individual_], 0);
    const u32 journeys =
        job_.strategy == Strategy::AllToOne ? individual_ != job_.leader : job_.population - 1;
    // The adaptive strategy sets out on each journey from the best point of the one before.
    const u32 between_moves = job_.strategy == Strategy::AllToAllAdaptive ? 1 : journeys;
    for (u32 first = 0; first < journeys; first += between_moves) {
      explore(first, first + between_moves);
      settle();
    }
  }

  // Leaves the best trial of these journeys in best_.
  GCAC_INLINE void explore(u32 first, u32 end) {
    Rank lowest = Rank::last();
    for (; first < end; first += job_.batch) {
      const u32 count = prelude::minimum(job_.batch, end - first);
      draw_ways(first, count);
      lowest = prelude::minimum(lowest, try_ways(first, count));
    }
    best_.keep_lowest(lowest);
    thread_group::wait();
  }

#ifdef __CUDACC__
  GCAC_INLINE Rank try_ways(u32 first, u32 count) const {
    Rank lowest = Rank::last();
    for (u32 trial = thread_group::member(); trial < count * job_.steps; trial += thread_group::size()) {
      // Otherwise an unrolled cost's loads of the start and the ranges are moved before the loop, and
      // spilled.
      asm volatile("" ::: "memory");
      const real value = cost(point(trial / job_.steps, trial % job_.steps), search_.data);
      lowest = prelude::minimum(lowest, Rank::of(value, 1 + first * job_.steps + trial));
    }
    return lowest;
  }
#else
  // The batch is one journey, and its steps fill the lanes of a vector. Each sum keeps its order.
  GCAC_INLINE Rank try_ways(u32 first, u32 /*count*/) const {
    constexpr u32 lanes = 16;
    Rank lowest = Rank::last();
    for (u32 step = 0; step < job_.steps; step += lanes) {
      real values[lanes];
#pragma omp simd
      for (u32 lane = 0; lane < lanes; ++lane) values[lane] = cost_at(step + lane);
      for (u32 lane = 0; lane < lanes && step + lane < job_.steps; ++lane)
        lowest = prelude::minimum(lowest, Rank::of(values[lane], 1 + first * job_.steps + step + lane));
    }
    return lowest;
  }
  // Apart, because a point declared in the loop itself would be kept in memory, one for each lane.
  GCAC_INLINE real cost_at(u32 step) const { return cost(point(0, step), search_.data); }
#endif

  // Moves to the best trial.
  GCAC_INLINE void settle() {
    const Rank best = best_;
    const u32 trial = best.trial();
    if (trial == 0) return;
    draw_ways((trial - 1) / job_.steps, 1);
    const TrialPoint winner = point(0, (trial - 1) % job_.steps);
    for (u32 i = thread_group::member(); i < u32(dimensions); i += thread_group::size())
      coordinates(start_)[i] = winner[i];
    if (thread_group::member() == 0) best_ = best.staying();
  }

  // A way is target - start, but 0 in each dimension that the journey's PRT vector leaves out.
  GCAC_INLINE void draw_ways(u32 first, u32 count) {
    thread_group::wait();
    for (u32 item = thread_group::member(); item < count * groups; item += thread_group::size()) {
      const u32 journey = first + item / groups, group = item % groups;
      const u32 target =
          job_.strategy == Strategy::AllToOne ? job_.leader : journey + (journey >= individual_);
      const Group start = start_[group];
      Group way = row_of(before_, target)[group];
      const prelude::Block block =
          prelude::philox(job_.seed, individual_, target, job_.migration, group << 1 | ways_call);
      for (u32 k = 0; k < group_size; ++k) {
        const bool moves = (block.word[k / 2] >> k % 2 * 16 & 0xFFFF) < job_.threshold;
        way.coordinate[k] = moves ? way.coordinate[k] - start.coordinate[k] : 0;
      }
      ways_[item] = way;
    }
    thread_group::wait();
  }

  const Job job_;
  const Search<real> search_;
  u32 individual_;
  Population<real> before_;
  Group* start_;
  Group* ways_;
  Rank& best_;
};

}  // namespace gcac::soma
