#include "runtime/engine/chain_queue.hpp"

namespace gcac {
namespace {

class ExchangeQueue final : public ChainQueue {
 public:
  ExchangeQueue(const Program& program, const Chain& chain, const RulePlan& rule, Workspace& workspace)
      : chain_(chain),
        exchanges_(std::get<ExchangePlan>(chain.form)),
        pass_(chain.passes[0]),
        rule_(rule),
        workspace_(workspace),
        crosses_slabs_(workspace.is_split() && program[rule.grid].rank == 1) {}

  bool push(RuleId /*rule*/, State& state) override {
    const std::size_t start = words_.size();
    if (start == 0) workspace_.upload_tables(pass_, state);
    workspace_.compute_uniforms(chain_.uniforms[0], state, words_);
    if (crosses_slabs_ || !can_exchange(exchanges_, workspace_.shape(rule_.grid), words_[start])) {
      words_.resize(start);
      return false;
    }
    // Uniform fields are assigned by the rule's own host code, once it is known which kernel takes the call.
    workspace_.compute_uniforms(rule_.uniforms, state, words_);
    words_.resize(start + pass_.step_words);
    launch_down_to(pass_.steps * pass_.step_words);
    return true;
  }

  void flush() override { launch_down_to(0); }
  void clear() override { words_.clear(); }

 private:
  void launch_down_to(std::size_t words_left) {
    while (words_.size() > words_left) {
      const Span own = workspace_.own(rule_.grid);
      const Dispatch dispatch =
          exchange_dispatch(exchanges_, pass_, workspace_.shape(rule_.grid, own), words_).over(own);
      const std::int64_t words = dispatch.job.steps * pass_.step_words;
      workspace_.for_each_region(chain_, rule_.grid, pass_, [&](std::span<const Span> /*own*/) {
        workspace_.launch(pass_, dispatch, std::span(words_).first(words), chain_.written);
      });
      words_.erase(words_.begin(), words_.begin() + words);
    }
  }

  const Chain& chain_;
  const ExchangePlan& exchanges_;
  const Kernel& pass_;
  const RulePlan& rule_;
  Workspace& workspace_;
  bool crosses_slabs_;
  std::vector<std::int64_t> words_;
};

}  // namespace

std::unique_ptr<ChainQueue> exchange_queue(const Program& program, const Chain& chain, const RulePlan& rule,
                                           Workspace& workspace) {
  return std::make_unique<ExchangeQueue>(program, chain, rule, workspace);
}

}  // namespace gcac
