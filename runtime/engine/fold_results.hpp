#pragma once

// What kernels leave of folds and of single cells, and how the host makes results of it.

#include <functional>

#include "runtime/core/engine.hpp"
#include "runtime/engine/field_store.hpp"

namespace gcac {

// From the words of this process. `split` may be null.
Folded finished_fold(const RulePlan& rule, int rank, const prelude::Shape& shape, Split* split,
                     std::span<const Bits> own_words);

// Results that are on their way. Their words are fetched from the device together.
class PendingResults {
 public:
  using Finish = std::function<Folded(std::span<const Bits> words)>;

  // `flush` launches the work that is still queued. The device must outlive this.
  PendingResults(Device& device, std::function<void()> flush) : device_(device), flush_(std::move(flush)) {}

  // Returns the offset of its words in memory(). They are zeros.
  std::size_t add(std::int64_t words, Finish finish);
  void add_known(Bits result);
  Memory& memory() const { return *memory_; }

  // All since the last call, in order.
  std::vector<Folded> take();

 private:
  struct Started {
    std::int64_t words;
    Finish finish;
  };

  void collect();

  Device& device_;
  std::function<void()> flush_;
  std::unique_ptr<Memory> memory_;
  std::int64_t used_ = 0, collected_ = 0;
  std::vector<Started> started_;
  std::vector<Folded> finished_;
};

}  // namespace gcac
