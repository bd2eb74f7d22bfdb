#include <algorithm>
#include <map>
#include <utility>

#include "runtime/engine/chain_queue.hpp"

namespace gcac {
namespace {

// Enough that the launch costs a few percent of them.
constexpr std::size_t resident_steps = 2048;

class StripQueue final : public ChainQueue {
 public:
  StripQueue(const Program& program, const Chain& chain, const Device& device, Workspace& workspace)
      : chain_(chain),
        strips_(*chain.strips()),
        grid_(program[strips_.grid]),
        device_(device),
        workspace_(workspace) {
    if (!workspace.is_split()) resident_ = resident_dispatch(strips_, grid_, workspace.shape(strips_.grid));
  }

  bool push(RuleId rule, State& state) override {
    const Kernel& deepest = chain_.passes[0];
    if (words_.empty()) workspace_.upload_tables(deepest, state);
    workspace_.compute_uniforms(chain_.uniforms[std::ranges::find(chain_.rules, rule) - chain_.rules.begin()],
                                state, words_);
    if (rule != chain_.rules.back()) return true;
    // A step with no uniforms still takes a word.
    words_.resize(++steps_ * deepest.step_words);
    if (steps_ >= (resident_ ? resident_steps : deepest.steps)) flush();
    return true;
  }

  void flush() override {
    if (steps_ == 0) return;
    std::span<const std::int64_t> left = words_;
    if (resident_) {
      resident_->job.count = std::int64_t(steps_);
      workspace_.launch(*strips_.resident, *resident_, std::exchange(left, {}));
      if (steps_ % 2 != 0) swap_copies();
    }
    for (const Kernel& pass : chain_.passes)
      for (const std::size_t words = pass.steps * pass.step_words; left.size() >= words;
           left = left.subspan(words)) {
        workspace_.cover(chain_, strips_.grid, pass, [&](std::span<const Span> spans) {
          for (const Span span : spans) workspace_.launch(pass, dispatch_of(pass, span), left.first(words));
        });
        swap_copies();
      }
    clear();
  }

  void clear() override {
    words_.clear();
    steps_ = 0;
  }

 private:
  void swap_copies() {
    for (const FieldId field : chain_.written) workspace_[field].swap();
  }

  const Dispatch& dispatch_of(const Kernel& pass, Span span) {
    const auto [entry, is_new] = dispatches_.try_emplace({&pass, span});
    if (is_new)
      entry->second = strips_dispatch(chain_, pass.steps, grid_, workspace_.shape(strips_.grid), span,
                                      device_, workspace_.function(pass).resident_blocks(strip_threads));
    return entry->second;
  }

  const Chain& chain_;
  const StripPlan& strips_;
  const Grid& grid_;
  const Device& device_;
  Workspace& workspace_;
  std::map<std::pair<const Kernel*, Span>, Dispatch> dispatches_;
  std::optional<Dispatch> resident_;
  std::vector<std::int64_t> words_;
  std::size_t steps_ = 0;
};

}  // namespace

std::unique_ptr<ChainQueue> strip_queue(const Program& program, const Chain& chain, const Device& device,
                                        Workspace& workspace) {
  return std::make_unique<StripQueue>(program, chain, device, workspace);
}

}  // namespace gcac
