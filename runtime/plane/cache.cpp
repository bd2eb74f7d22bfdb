#include "runtime/plane/cache.hpp"

#include "runtime/cpu/memory.hpp"
#include "runtime/cpu/parallel_for.hpp"

namespace gcac::plane {
namespace {

constexpr std::size_t memo_entry_bytes = 48, most_memos = 256;

}  // namespace

Cache::Cache(World& world, bool is_steady)
    : world_(world),
      wanted_bytes_(std::size_t(is_steady ? 1024 : 64) << 20),
      // A table doubles, and a collection copies what is live.
      most_live_bytes_(cpu::free_memory(cpu::is_in_parallel() ? cpu::default_threads() : 1) / 12) {}

Memo* Cache::memo_for(const Work& work) {
  if (work.is_placed) return nullptr;
  if (memos_.size() > most_memos) memos_.clear();
  return &memos_[{work.repeats, {work.calls.begin(), work.calls.end()}}];
}

std::size_t Cache::bytes() const {
  std::size_t entries = 0;
  for (const auto& [work, memo] : memos_) entries += memo.size();
  return world_.tree.bytes() + entries * memo_entry_bytes;
}

std::size_t Cache::most_bytes() const {
  return std::min(std::max(wanted_bytes_, 3 * live_bytes_), 3 * most_live_bytes_);
}

void Cache::collect() {
  memos_.clear();
  world_.root = world_.tree.keep_only(world_.root, world_.level);
  live_bytes_ = bytes();
}

}  // namespace gcac::plane
