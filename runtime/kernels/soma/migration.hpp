#pragma once

// One individual's migration, for both targets. `dimensions` and `cost` are defined before this text.
// No trial point is stored: the cost computes each coordinate as it reads it, only (cost, trial) is
// reduced, and the winner is rebuilt from the counter-based generator.

#include "runtime/kernels/soma/job.hpp"
#include "runtime/kernels/thread_group.hpp"
#include "runtime/prelude/random.hpp"

namespace gcac::soma {

constexpr u32 groups = (dimensions + group_size - 1) / group_size, row_length = groups * group_size;

struct alignas(16) Group {
  f32 coordinate[group_size];
};

// The point at `distance` along a way. A coordinate that leaves the bounds is mirrored back: merely holding
// it there gathers the population on the walls.
struct TrialPoint {
  // Each target's own instruction. They differ only on a -0, which the mirroring below turns into 0.
  GCAC_INLINE f32 within_bounds(f32 x) const {
#ifdef __CUDACC__
    return fminf(fmaxf(x, low), high);
#else
    return prelude::minimum(prelude::maximum(x, low), high);
#endif
  }

  GCAC_INLINE f32 operator[](int i) const {
    const f32 x = prelude::fused(way[i], distance, start[i]);
    return within_bounds(prelude::fused(2.0f, within_bounds(x), -x));
  }

  const f32* start;
  const f32* way;
  f32 distance, low, high;
};

// Orders trials by cost, with NaN last, and then by number. Trial 0 stays put.
GCAC_INLINE u64 rank_of(f32 value, u32 trial) {
  const u32 bits = value == value ? prelude::reinterpret<u32>(value + 0.0f) : 0x7FC00000;  // NOLINT: NaN test
  return u64(bits >> 31 ? ~bits : bits | 0x80000000) << 32 | trial;
}

GCAC_INLINE f32 cost_of_rank(u64 rank) {
  const u32 order = u32(rank >> 32);
  return prelude::reinterpret<f32>(order >> 31 ? order & 0x7FFFFFFF : ~order);
}

class Migrant {
 public:
  // `memory` has room for job.batch + 1 rows, and `best` is shared by the thread group too.
  GCAC_INLINE Migrant(const Job& job, u32 individual, const Population& before, Group* memory, u64& best)
      : job_(job),
        individual_(individual),
        before_(before),
        start_(memory),
        ways_(memory + groups),
        best_(best) {}

  GCAC_INLINE void move(const Population& after) {
    job_.migration == 0 ? scatter() : migrate();
    thread_group::wait();
    for (u32 group = thread_group::member(); group < groups; group += thread_group::size())
      row_of(after, individual_)[group] = start_[group];
    if (thread_group::member() == 0) after.costs[individual_] = cost_of_rank(best_);
  }

 private:
  static constexpr u32 ways_call = 0, scatter_call = 1;

  GCAC_INLINE static Group* row_of(const Population& population, u32 individual) {
    return reinterpret_cast<Group*>(population.positions) + u64(individual) * groups;
  }
  GCAC_INLINE static f32* coordinates(Group* row) {
    return static_cast<f32*>(__builtin_assume_aligned(row, alignof(Group)));
  }

  GCAC_INLINE TrialPoint point(u32 way, u32 step) const {
    return {coordinates(start_), coordinates(ways_ + way * groups), f32(int(step) + 1) * job_.step, job_.low,
            job_.high};
  }

  GCAC_INLINE void scatter() {
    for (u32 i = thread_group::member(); i < row_length; i += thread_group::size()) {
      const f32 fraction =
          prelude::words_to_uniform(prelude::philox(job_.seed, individual_, i, 0, scatter_call).word[0]);
      coordinates(start_)[i] =
          prelude::minimum(prelude::fused(fraction, job_.high - job_.low, job_.low), job_.high);
    }
    thread_group::wait();
    const f32* position = coordinates(start_);
    if (thread_group::member() == 0) best_ = rank_of(cost(position), 0);
  }

  GCAC_INLINE void migrate() {
    for (u32 group = thread_group::member(); group < groups; group += thread_group::size())
      start_[group] = row_of(before_, individual_)[group];
    if (thread_group::member() == 0) best_ = rank_of(before_.costs[individual_], 0);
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
    u64 lowest = ~u64(0);
    for (; first < end; first += job_.batch) {
      const u32 count = prelude::minimum(job_.batch, end - first);
      draw_ways(first, count);
      lowest = prelude::minimum(lowest, try_ways(first, count));
    }
    thread_group::keep_lowest(best_, lowest);
    thread_group::wait();
  }

#ifdef __CUDACC__
  GCAC_INLINE u64 try_ways(u32 first, u32 count) const {
    u64 lowest = ~u64(0);
    for (u32 trial = thread_group::member(); trial < count * job_.steps; trial += thread_group::size()) {
      const f32 value = cost(point(trial / job_.steps, trial % job_.steps));
      lowest = prelude::minimum(lowest, rank_of(value, 1 + first * job_.steps + trial));
    }
    return lowest;
  }
#else
  // The batch is one journey, and its steps fill the lanes of a vector. Each sum keeps its order.
  GCAC_INLINE u64 try_ways(u32 first, u32 /*count*/) const {
    constexpr u32 lanes = 16;
    u64 lowest = ~u64(0);
    for (u32 step = 0; step < job_.steps; step += lanes) {
      f32 values[lanes];
#pragma omp simd
      for (u32 lane = 0; lane < lanes; ++lane) values[lane] = cost_at(step + lane);
      for (u32 lane = 0; lane < lanes && step + lane < job_.steps; ++lane)
        lowest = prelude::minimum(lowest, rank_of(values[lane], 1 + first * job_.steps + step + lane));
    }
    return lowest;
  }
  // Apart, because a point declared in the loop itself would be kept in memory, one for each lane.
  GCAC_INLINE f32 cost_at(u32 step) const { return cost(point(0, step)); }
#endif

  // Moves to the best trial.
  GCAC_INLINE void settle() {
    const u64 best = best_;
    const u32 trial = u32(best);
    if (trial == 0) return;
    draw_ways((trial - 1) / job_.steps, 1);
    const TrialPoint winner = point(0, (trial - 1) % job_.steps);
    for (u32 i = thread_group::member(); i < u32(dimensions); i += thread_group::size())
      coordinates(start_)[i] = winner[i];
    if (thread_group::member() == 0) best_ = best - trial;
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
  u32 individual_;
  Population before_;
  Group* start_;
  Group* ways_;
  u64& best_;
};

}  // namespace gcac::soma
