#pragma once

// Leaves out the parts of a bounded grid in which nothing happens. A launch with the same uniforms gives the
// same cells from the same surroundings. So where it was seen to change nothing, it changes nothing until a
// change comes near, and changes spread no faster than the launches reach. Both copies of a field are equal
// there, so they may swap as ever.

#include <functional>
#include <optional>
#include <set>

#include "runtime/engine/change_finder.hpp"

namespace gcac {

struct IdlePolicy {
  double least_work = 0;   // Of a launch that is worth watching.
  double launch_work = 0;  // What one more launch costs.
  double most_share = 1;   // Of the whole grid's work, that leaving tiles out may still take.
  // The reach, in all, of the launches from one look for changes to the next.
  std::int64_t least_margin = 0;
  // The same, after a look that found too little to leave out. Each such look makes the next rest longer.
  std::int64_t shortest_rest = 1, longest_rest = 1;

  static IdlePolicy of(const Device& device);
  static IdlePolicy never();
};

// A launch whose cells read only cells nearby, write only themselves, and depend on nothing but its uniforms.
struct LocalPass {
  const Kernel& kernel;
  std::span<const std::int64_t> uniforms;
  GridId domain;
  int rank = 0;
  const prelude::Shape& shape;
  std::int64_t reach = 0;
  double work = 0;
};

class IdleTiles {
 public:
  IdleTiles(Device& device, const IdlePolicy& policy, Function* comparison)
      : device_(device), policy_(policy), comparison_(comparison) {}

  // Whether to take the pass by run(). If not, it must be launched over the whole grid.
  bool wants(const LocalPass& pass);
  // `launch` must write every cell of its region to the next copy of each field. Regions may overlap.
  void run(const LocalPass& pass, std::span<FieldStore* const> written,
           const std::function<void(const Region&)>& launch);
  // Cells may have changed in another way.
  void forget();
  void never_skip();

  std::int64_t skipping_launches() const { return skipping_launches_; }

 private:
  using Key = std::pair<const Kernel*, std::vector<std::int64_t>>;

  void start(const LocalPass& pass);
  void plan(const LocalPass& pass, bool keeps_active);

  Device& device_;
  IdlePolicy policy_;
  Function* comparison_;
  std::int64_t rest_ = 0, next_rest_ = policy_.shortest_rest;
  std::set<Key> seen_;  // While it waits for a launch to recur.

  std::optional<ChangeFinder> finder_;
  GridId domain_;
  bool is_watching_ = false;
  std::int64_t margin_ = 0, spread_ = 0;  // How far changes may spread, and may have since they were found.
  std::int64_t longest_reach_ = 0;
  TileSet active_;
  std::vector<TileBox> boxes_;
  std::set<Key> known_;                  // Those that change nothing outside the active tiles.
  std::optional<std::set<Key>> probed_;  // While the active tiles are being found anew.
  std::int64_t skipping_launches_ = 0;
};

}  // namespace gcac
