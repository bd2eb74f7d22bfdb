#pragma once

#include <map>
#include <vector>

#include "runtime/engine/workspace.hpp"

namespace gcac {

// Control code runs ahead of the device. The foreaches that it calls wait here, with their uniforms, until
// they fill a pass or a result is needed.
class ChainQueue {
 public:
  ChainQueue(const Program& program, const Plan& plan, const Device& device, Workspace& workspace)
      : program_(program), plan_(plan), device_(device), workspace_(workspace) {}

  // Returns false, with nothing done, if the chain's kernels cannot take this call.
  bool push(RuleId rule, State& state);
  void flush();
  // Forgets what waits.
  void clear() { words_.clear(); }

 private:
  void launch_strips();
  void launch_exchanges(bool only_full_passes);
  const Dispatch& dispatch_of(const Kernel& pass, Span span);

  const Program& program_;
  const Plan& plan_;
  const Device& device_;
  Workspace& workspace_;
  std::map<std::pair<const Kernel*, Span>, Dispatch> dispatches_;

  const Chain* chain_ = nullptr;
  GridId grid_;
  std::optional<Dispatch> resident_;
  std::vector<std::int64_t> words_;
};

}  // namespace gcac
