#pragma once

// The Markov chains, for both targets. A chain's path depends only on the seed and its number: not on the
// back end, on how the steps are cut into jobs, or on which of the two walks below takes it.

#include "runtime/kernels/thread_group.hpp"
#include "runtime/prelude/random.hpp"
#include "runtime/prelude/transcendental.hpp"

namespace gcac::ssd {

using prelude::f32;
using prelude::u32;
using prelude::u64;

constexpr u32 sample_interval = 5;
// Flips are drawn afresh for each window of steps, so no generator state outlives a job.
constexpr u32 window_steps = 16 * sample_interval;
// The last word of Philox's counter.
constexpr u32 flips_call = 0, start_call = 1, table_call = 2;

// A run of steps for every chain. Both ends are multiples of the sample interval.
struct Job {
  u64 seed;
  u64 first_step;
  u64 end_step;
  f32 gap_scale;  // 1 / log(1 - p)
  u32 genes;
  u32 chains;
  bool counts;  // False during burn-in.
};

// log(1 - x). The second term gives back what 1 - x rounds away, which for a small x is all of it.
template <class Real>
GCAC_INLINE Real log_of_complement(Real x) {
  const Real rest = 1 - x;
  return prelude::logarithm(rest) + ((1 - rest) - x);
}

// The flips of one chain in one window, in order. A flip's place is step * genes + gene, and the gaps
// between places are geometric, so the cost follows the flips and not the genes.
class Flips {
 public:
  GCAC_INLINE void start(const Job& job, u32 chain, u64 window) {
    chain_ = chain;
    window_ = u32(window);
    taken_ = 0;
    draw(job, 0);
  }

  // At least window_steps * genes once the window has no more.
  GCAC_INLINE u32 place() const { return places_[0]; }

  GCAC_INLINE void next(const Job& job) {
    if (++taken_ % 4 == 0) return draw(job, places_[0] + 1);
    for (int k = 0; k < 3; ++k) places_[k] = places_[k + 1];
  }

 private:
  GCAC_INLINE void draw(const Job& job, u32 place) {
    const prelude::Block block = prelude::philox(job.seed, chain_, window_, taken_ / 4, flips_call);
    for (int k = 0; k < 4; ++k) {
      const f32 gap =
          log_of_complement(prelude::fused(f32(block.word[k]), 0x1p-32f, 0x1p-33f)) * job.gap_scale;
      place += u32(int(prelude::minimum(gap, f32(window_steps * job.genes))));
      places_[k] = place++;
    }
  }

  u32 places_[4];
  u32 chain_;
  u32 window_;
  u32 taken_;
};

// Counts how often each bit of a word is set, in a byte a bit.
template <class Word>
struct Tally {
  // A byte cannot overflow in this many steps.
  static constexpr u32 capacity = 255 * sample_interval / window_steps * window_steps;

  GCAC_INLINE void add(Word word) {
    for (int k = 0; k < 8; ++k) bytes[k] += word >> k & Word(0x0101010101010101);
  }

  // Adds the count of each bit below `bits` to totals[bit * stride], and starts again.
  GCAC_INLINE void empty_into(u32* totals, u32 bits, u64 stride) {
    for (u32 k = 0; k < 8; ++k) {
      for (u32 bit = k; bit < bits; bit += 8) totals[bit * stride] += u32(bytes[k] >> (bit - k) & 0xFF);
      bytes[k] = 0;
    }
  }

  Word bytes[8];
};

// Sets masks[step * stride] to the genes that flip at each step of the window.
GCAC_INLINE void draw_masks(const Job& job, u32 chain, u64 window, u32* masks, u32 stride) {
  for (u32 step = 0; step < window_steps; ++step) masks[step * stride] = 0;
  const u32 reciprocal = (1u << 20) / job.genes + 1;  // Divides exactly, up to 32 genes.
  u32 mask = 0, previous = 0;
  Flips flips;
  for (flips.start(job, chain, window); flips.place() < window_steps * job.genes; flips.next(job)) {
    const u32 step = flips.place() * reciprocal >> 20;
    mask = (step == previous ? mask : 0) | 1u << (flips.place() - step * job.genes);
    masks[step * stride] = mask;
    previous = step;
  }
}

// Takes one chain through a job by the transition table, and returns its last state. The flips of a window
// are drawn first, so that the steps themselves have no branch on which a warp's chains could part.
// `ones` is by gene, then chain; `visit` is called with each sampled state.
template <class Visit>
GCAC_INLINE u32 walk_table(const Job& job, u32 chain, u32 state, const u32* table, u32* masks, u32 stride,
                           u32* ones, Visit&& visit) {
  Tally<u32> tally = {};
  for (u64 done = job.first_step; done < job.end_step;) {
    const u64 window = done / window_steps, origin = window * window_steps;
    const u32 end = u32(prelude::minimum<u64>(window_steps, job.end_step - origin));
    draw_masks(job, chain, window, masks, stride);
    for (u32 step = u32(done - origin); step < end; step += sample_interval) {
      for (u32 k = 0; k < sample_interval; ++k) {
        const u32 mask = masks[(step + k) * stride];
        state = (mask != 0 ? state : table[state]) ^ mask;
      }
      if (!job.counts) continue;
      tally.add(state);
      visit(state);
    }
    done = origin + end;
    if (job.counts && (done == job.end_step || done % tally.capacity == 0))
      tally.empty_into(ones + chain, job.genes, job.chains);
  }
  return state;
}

// Twice a signal's number, plus 1 if it is negated. Signal 0 is false; then come the genes, then the gates.
using Literal = u32;

// An AND.
struct Gate {
  Literal left, right;
};

GCAC_INLINE u64 value_of(const u64* signals, Literal literal) {
  return signals[literal / 2] ^ (0 - u64(literal & 1));
}

struct Circuit {
  const Gate* gates;
  const u32* level_ends;  // No gate reads another of its own level.
  const Literal* next;    // By gene.
  u32 levels;
  u32 signals;
};

// Computes the gates' signals from the genes', for 64 states at once.
GCAC_INLINE void evaluate_gates(const Circuit& circuit, u32 genes, u64* signals) {
  for (u32 level = 0, begin = 0; level < circuit.levels; ++level) {
    const u32 end = circuit.level_ends[level];
    for (u32 index = begin + thread_group::member(); index < end; index += thread_group::size()) {
      const Gate gate = circuit.gates[index];
      signals[1 + genes + index] = value_of(signals, gate.left) & value_of(signals, gate.right);
    }
    begin = end;
    thread_group::wait();
  }
}

// 64 chains, one in each bit of a word, that a thread group takes through a job by the network's formulas.
class Bundle {
 public:
  static constexpr u32 width = 64;

  // The size of the memory that a bundle works in. It need not be cleared.
  GCAC_INLINE static u64 words(u32 genes, u32 signals) {
    return signals + u64(genes) * (1 + sizeof(Tally<u64>) / 8) + 1 + width * sizeof(Flips) / 8;
  }

  GCAC_INLINE Bundle(const Job& job, const Circuit& circuit, u32 index, u64* memory)
      : job_(job),
        circuit_(circuit),
        index_(index),
        signals_(memory),
        pending_(signals_ + circuit.signals),
        perturbed_(pending_ + job.genes),
        tallies_(reinterpret_cast<Tally<u64>*>(perturbed_ + 1)),
        flips_(reinterpret_cast<Flips*>(tallies_ + job.genes)) {}

  // `states` is by bundle, then gene; `ones` by gene, then chain.
  GCAC_INLINE void walk(u64* states, u32* ones) {
    states += u64(index_) * job_.genes;
    load(states);
    for (u64 step = job_.first_step; step < job_.end_step;) {
      draw_flips(step);
      evaluate_gates(circuit_, job_.genes, signals_);
      ++step;
      update(job_.counts && step % sample_interval == 0);
      if (job_.counts && (step == job_.end_step || step % Tally<u64>::capacity == 0)) empty_tallies(ones);
    }
    for (u32 gene = thread_group::member(); gene < job_.genes; gene += thread_group::size())
      states[gene] = signals_[1 + gene];
  }

 private:
  GCAC_INLINE void load(const u64* states) {
    if (thread_group::member() == 0) signals_[0] = *perturbed_ = 0;
    for (u32 gene = thread_group::member(); gene < job_.genes; gene += thread_group::size()) {
      signals_[1 + gene] = states[gene];
      pending_[gene] = 0;
      tallies_[gene] = {};
    }
    thread_group::wait();
  }

  GCAC_INLINE void draw_flips(u64 step) {
    const u32 begin = u32(step % window_steps) * job_.genes, end = begin + job_.genes;
    const bool starts = begin == 0 || step == job_.first_step;
    for (u32 lane = thread_group::member(); lane < width; lane += thread_group::size()) {
      Flips& flips = flips_[lane];
      if (starts) flips.start(job_, index_ * width + lane, step / window_steps);
      for (; flips.place() < end; flips.next(job_)) {
        if (flips.place() < begin) continue;  // The job began in the middle of a window.
        thread_group::set_bits(pending_[flips.place() - begin], u64(1) << lane);
        thread_group::set_bits(*perturbed_, u64(1) << lane);
      }
    }
  }

  // Two passes, because a gene's next value may be another gene's present one.
  GCAC_INLINE void update(bool samples) {
    const u32 genes = job_.genes;
    thread_group::wait();
    const u64 perturbed = *perturbed_;
    for (u32 gene = thread_group::member(); gene < genes; gene += thread_group::size())
      pending_[gene] ^=
          (signals_[1 + gene] & perturbed) | (value_of(signals_, circuit_.next[gene]) & ~perturbed);
    thread_group::wait();
    if (thread_group::member() == 0) *perturbed_ = 0;
    for (u32 gene = thread_group::member(); gene < genes; gene += thread_group::size()) {
      signals_[1 + gene] = pending_[gene];
      if (samples) tallies_[gene].add(pending_[gene]);
      pending_[gene] = 0;
    }
    thread_group::wait();
  }

  GCAC_INLINE void empty_tallies(u32* ones) {
    const u32 first = index_ * width, lanes = prelude::minimum(job_.chains - first, u32(width));
    for (u32 gene = thread_group::member(); gene < job_.genes; gene += thread_group::size())
      tallies_[gene].empty_into(ones + u64(gene) * job_.chains + first, lanes, 1);
  }

  const Job job_;
  const Circuit circuit_;
  u32 index_;
  u64* signals_;
  u64* pending_;    // By gene: the chains in which it flips, and then its next values.
  u64* perturbed_;  // The chains in which any gene flips.
  Tally<u64>* tallies_;
  Flips* flips_;
};

}  // namespace gcac::ssd
