#include "runtime/engine/chain_queue.hpp"

#include <algorithm>
#include <utility>

namespace gcac {
namespace {

// Enough that the launch costs a few percent of them.
constexpr std::size_t resident_steps = 2048;

}  // namespace

bool ChainQueue::push(RuleId rule, State& state) {
  const Chain& chain = plan_.chains[plan_.rules[rule.index].chain];
  if (&chain != chain_) {
    flush();
    chain_ = &chain;
    grid_ = plan_.rules[rule.index].grid;
    resident_ = chain.resident && !workspace_.is_split()
                    ? resident_dispatch(chain, program_[grid_], workspace_.shape(grid_))
                    : std::nullopt;
    workspace_.upload_tables(chain.passes[0], state);
  }
  const std::size_t start = words_.size(), step_words = chain.passes[0].step_words;
  if (chain.kind == Chain::Kind::Exchanges) {
    // Uniform fields are assigned by the rule's own host code, once it is known who takes the call.
    workspace_.compute_uniforms(chain.uniforms[0], state, words_);
    const bool crosses_slabs = workspace_.is_split() && program_[grid_].rank == 1;
    if (crosses_slabs || !can_exchange(chain, workspace_.shape(grid_), words_[start])) {
      words_.resize(start);
      return false;
    }
    workspace_.compute_uniforms(plan_.rules[rule.index].uniforms, state, words_);
    words_.resize(start + step_words);
    launch_exchanges(true);
    return true;
  }
  workspace_.compute_uniforms(chain.uniforms[std::ranges::find(chain.rules, rule) - chain.rules.begin()],
                              state, words_);
  if (rule != chain.rules.back()) return true;
  // A step with no uniforms still takes a word.
  if (step_words == 1 &&
      std::ranges::all_of(chain.uniforms, [](const Code& code) { return code.results.empty(); }))
    words_.push_back(0);
  if (words_.size() >= step_words * (resident_ ? resident_steps : chain.passes[0].steps)) launch_strips();
  return true;
}

void ChainQueue::flush() {
  if (words_.empty()) return;
  if (chain_->kind == Chain::Kind::Exchanges)
    launch_exchanges(false);
  else
    launch_strips();
}

const Dispatch& ChainQueue::dispatch_of(const Kernel& pass, Span span) {
  const auto [entry, is_new] = dispatches_.try_emplace({&pass, span});
  if (is_new)
    entry->second = strips_dispatch(*chain_, pass.steps, program_[grid_], workspace_.shape(grid_), span,
                                    device_, workspace_.function(pass).resident_blocks(strip_threads));
  return entry->second;
}

void ChainQueue::launch_strips() {
  const auto swap = [&] {
    for (const FieldId field : chain_->written) workspace_[field].swap();
  };
  std::span<const std::int64_t> left = words_;
  if (resident_) {
    resident_->job.count = std::ssize(left) / chain_->resident->step_words;
    workspace_.launch(*chain_->resident, *resident_, std::exchange(left, {}));
    if (resident_->job.count % 2 != 0) swap();
  }
  for (const Kernel& pass : chain_->passes)
    for (const std::size_t words = pass.steps * pass.step_words; left.size() >= words;
         left = left.subspan(words)) {
      workspace_.cover(*chain_, grid_, pass, [&](std::span<const Span> spans) {
        for (const Span span : spans) workspace_.launch(pass, dispatch_of(pass, span), left.first(words));
      });
      swap();
    }
  words_.clear();
}

void ChainQueue::launch_exchanges(bool only_full_passes) {
  const Kernel& pass = chain_->passes[0];
  while (words_.size() > std::size_t(only_full_passes ? pass.steps * pass.step_words : 0)) {
    const Span own = workspace_.own(grid_);
    const Dispatch dispatch = exchange_dispatch(*chain_, workspace_.shape(grid_, own), words_).over(own);
    const std::int64_t words = dispatch.job.count * pass.step_words;
    workspace_.cover(*chain_, grid_, pass, [&](std::span<const Span> /*own*/) {
      workspace_.launch(pass, dispatch, std::span(words_).first(words), chain_->written);
    });
    words_.erase(words_.begin(), words_.begin() + words);
  }
}

}  // namespace gcac
