#pragma once

#include "runtime/plane/hashlife.hpp"

namespace gcac::plane {

// Holds the results of earlier work, and keeps them and the tree's dead squares within a bound.
class Cache {
 public:
  // Results of a step that is not steady are soon useless, and get less room.
  Cache(World& world, bool is_steady);

  // The same work gives the same results again, so a region that has not changed costs nothing. Null for work
  // that depends on the place. It lasts until the next call.
  Memo* memo_for(const Work& work);

  std::size_t bytes() const;
  std::size_t most_bytes() const;
  bool is_full() const { return bytes() > most_bytes() || world_.tree.is_crowded(); }
  // Drops all but the world's own squares.
  void collect();
  // After that: whether those leave room for more steps.
  bool has_room() const { return live_bytes_ <= most_live_bytes_ && !world_.tree.is_crowded(); }

 private:
  World& world_;
  std::size_t wanted_bytes_, most_live_bytes_, live_bytes_ = 0;
  std::map<std::pair<std::int64_t, std::vector<Call>>, Memo> memos_;
};

}  // namespace gcac::plane
