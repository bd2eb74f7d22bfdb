#pragma once

#include <memory>

#include "runtime/engine/workspace.hpp"

namespace gcac {

// Control code runs ahead of the device. The foreaches of a chain wait here, with their uniforms, until they
// fill a pass or a result is needed. Each strategy has its own kind.
class ChainQueue {
 public:
  virtual ~ChainQueue() = default;

  // Returns false, with nothing done, if the chain's kernels cannot take this call.
  virtual bool push(RuleId rule, State& state) = 0;
  // Has the latest step leave a result at an address, as the fold's kernel or FieldStore::copy_element would.
  // Returns false if it cannot.
  virtual bool fold_in_passing(RuleId /*fold*/, State& /*state*/, std::int64_t /*address*/) { return false; }
  virtual bool read_in_passing(FieldId /*field*/, std::int64_t /*cell*/, std::int64_t /*element*/,
                               std::int64_t /*address*/) {
    return false;
  }
  virtual void flush() = 0;
  // Forgets what waits.
  virtual void clear() = 0;
};

// All the arguments must outlive the queue.
std::unique_ptr<ChainQueue> strip_queue(const Program& program, const Chain& chain, const Device& device,
                                        Workspace& workspace);
std::unique_ptr<ChainQueue> exchange_queue(const Program& program, const Chain& chain, const RulePlan& rule,
                                           Workspace& workspace);

}  // namespace gcac
