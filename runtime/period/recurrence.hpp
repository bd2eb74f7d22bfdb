#pragma once

// Whether a run's cells are again what they were in an earlier generation.

#include <bit>

#include "runtime/core/simulation.hpp"
#include "runtime/plane/box.hpp"

namespace gcac::run {

// How the cells have moved since then.
struct Motion {
  Coordinates displacement = {};
  std::int64_t escaping = 0;  // Parts that have another, and will never meet the rest or each other.
};

// Hashes of one generation. They only propose a period.
struct Fingerprint {
  std::uint64_t whole = 0;  // Equal where the cells recur with nothing escaping.
  std::uint64_t parts = 0;  // Equal where they recur at all.
};

class Recurrence {
 public:
  virtual ~Recurrence() = default;

  // Called in every generation. The others speak of the latest.
  virtual Fingerprint read(Simulation& simulation) = 0;
  // Makes it the one to compare with.
  virtual void keep(Simulation& simulation) = 0;
  // No comparison will be asked for before the next keep().
  virtual void forget() {}
  virtual std::optional<Motion> compare(Simulation& simulation) = 0;
  // Around the cells that differ from their defaults; of a program with several bounded grids, the first's.
  virtual plane::Box live_box(Simulation& simulation) = 0;
};

// On bounded grids every cell must be as it was, in its place.
std::unique_ptr<Recurrence> grid_recurrence();
std::unique_ptr<Recurrence> plane_recurrence(const Program& program);

inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  hash = (std::rotl(hash, 23) ^ word) * 0x9E3779B97F4A7C15 + 1;
  hash = (hash ^ hash >> 32) * 0xBF58476D1CE4E5B9;
  return hash ^ hash >> 29;
}

}  // namespace gcac::run
