#include <algorithm>
#include <map>
#include <utility>

#include "runtime/engine/chain_queue.hpp"

namespace gcac {
namespace {

// The active tiles of a grid wander, and the boxes around them with them.
constexpr std::size_t most_dispatches = 1024;

class StripQueue final : public ChainQueue {
 public:
  StripQueue(const Program& program, const Chain& chain, const Device& device, Workspace& workspace)
      : chain_(chain),
        strips_(*chain.strips()),
        grid_(program[strips_.grid]),
        device_(device),
        workspace_(workspace) {
    const prelude::Shape& shape = workspace.shape(strips_.grid);
    if (!workspace.is_split()) resident_ = resident_dispatch(strips_, grid_, shape);
    if (grid_.rank > 1 && grid_.endless[grid_.rank - 1])
      for (const RuleId rule : chain.rules) unneeded_rows_ += program.plane->rules[rule.index].reach;
    for (const Kernel& pass : chain.passes) passes_.push_back(&pass);
    if (strips_.ragged && shape.width % strips_.unit != 0) passes_[0] = &*strips_.ragged;
    if (shape.width < strips_.least_deep_width) passes_ = {passes_.back()};
  }

  bool push(RuleId rule, State& state) override {
    // A full pass waits until now for its observations.
    if (steps_ >= (resident_ ? resident_steps_ : passes_[0]->steps)) launch(true);
    if (words_.empty()) workspace_.upload_tables(*passes_[0], state);
    workspace_.compute_uniforms(chain_.uniforms[std::ranges::find(chain_.rules, rule) - chain_.rules.begin()],
                                state, words_);
    if (rule == chain_.rules.back()) words_.resize(++steps_ * passes_[0]->step_words);
    return true;
  }

  bool fold_in_passing(RuleId fold, State& state, std::int64_t address) override {
    const auto [code, words] = find_free({.fold = fold});
    if (code == nullptr) return false;
    std::vector<std::int64_t> uniforms;
    workspace_.compute_uniforms(*code, state, uniforms);
    uniforms[0] = address;
    std::ranges::copy(uniforms, words);
    return true;
  }

  bool read_in_passing(FieldId field, std::int64_t cell, std::int64_t element,
                       std::int64_t address) override {
    const auto [code, words] = find_free({.field = field, .element = element});
    if (code == nullptr) return false;
    const prelude::Shape& shape = workspace_.shape(strips_.grid);
    const std::int64_t row = cell / shape.width;
    std::ranges::copy(std::array{address, cell % shape.width, row % shape.height, row / shape.height}, words);
    return true;
  }

  void flush() override {
    if (steps_ > 0) launch(false);
  }

  void clear() override {
    words_.clear();
    steps_ = 0;
  }

 private:
  // The host code of such an observation that the latest step has not been asked for yet, and its uniforms.
  std::pair<const Code*, std::int64_t*> find_free(const Observation& wanted) {
    if (steps_ == 0 || resident_ || workspace_.is_split()) return {};
    std::size_t word = (steps_ - 1) * chain_.passes[0].step_words;
    for (std::size_t n = 0; n < chain_.uniforms.size(); word += chain_.uniforms[n++].results.size())
      if (n >= chain_.rules.size() && strips_.observations[n - chain_.rules.size()] == wanted &&
          words_[word] == 0)
        return {&chain_.uniforms[n], &words_[word]};
    return {};
  }

  void launch(bool is_followed) {
    std::span<const std::int64_t> left = words_;
    if (resident_) {
      workspace_.idle_tiles().forget();
      resident_->job.steps = int(steps_);
      workspace_.launch(*strips_.resident, *resident_, std::exchange(left, {}));
      if (steps_ % 2 != 0) swap_copies();
    }
    for (const Kernel* pass : passes_)
      for (const std::size_t words = pass->steps * pass->step_words; left.size() >= words;
           left = left.subspan(words)) {
        if (!launch_where_active(*pass, left.first(words)))
          workspace_.for_each_region(chain_, strips_.grid, *pass, [&](std::span<const Span> spans) {
            const std::int64_t unneeded = unneeded_rows_ * pass->steps;
            for (const Span span : spans)
              launch_over(*pass, {{span.first + unneeded, span.last - unneeded}}, left.first(words),
                          is_followed || left.size() > words);
          });
        swap_copies();
      }
    clear();
  }

  // Returns false, with nothing done, if the whole grid is due.
  bool launch_where_active(const Kernel& kernel, std::span<const std::int64_t> uniforms) {
    IdleTiles& idle = workspace_.idle_tiles();
    if (!workspace_.has_fixed_tables(kernel)) {
      idle.forget();
      return false;
    }
    const prelude::Shape& shape = workspace_.shape(strips_.grid);
    const LocalPass pass = {kernel,
                            uniforms,
                            strips_.domain,
                            grid_.rank,
                            shape,
                            std::max(kernel.steps * strips_.side, strips_.overrun),
                            double(shape.width) * double(shape.rows) * chain_.cost * kernel.steps};
    if (!idle.wants(pass)) return false;
    std::vector<FieldStore*> written;
    written.reserve(chain_.written.size());
    for (const FieldId field : chain_.written) written.push_back(&workspace_[field]);
    idle.run(pass, written, [&](const Region& region) { launch_over(kernel, region, uniforms, false); });
    return true;
  }

  void launch_over(const Kernel& kernel, const Region& region, std::span<const std::int64_t> uniforms,
                   bool is_followed) {
    workspace_.pace(kernel, strips_.grid, region, [&](const Region& piece) {
      Dispatch dispatch = dispatch_of(kernel, piece);
      dispatch.job.is_followed = is_followed;
      workspace_.launch(kernel, dispatch, uniforms);
    });
  }

  void swap_copies() {
    for (const FieldId field : chain_.written) workspace_[field].swap();
  }

  // Finding one takes longer than a small launch does.
  const Dispatch& dispatch_of(const Kernel& pass, const Region& region) {
    if (dispatches_.size() > most_dispatches) dispatches_.clear();
    const auto [entry, is_new] = dispatches_.try_emplace({&pass, region});
    if (is_new)
      entry->second =
          strips_dispatch(chain_, pass.steps, grid_, workspace_.shape(strips_.grid), region, device_,
                          workspace_.function(pass).resident_blocks(threads_of(strips_.tile(pass.steps))));
    return entry->second;
  }

  const Chain& chain_;
  const StripPlan& strips_;
  const Grid& grid_;
  const Device& device_;
  Workspace& workspace_;
  std::vector<const Kernel*> passes_;  // That suit the grid, the deepest first.
  // Enough that the launch costs a few percent of them. A step of f64 can take a GeForce a millisecond.
  std::size_t resident_steps_ = device_.has_watchdog() ? 256 : 2048;
  // At each end of a batch of an endless grid's tiles, a step uses up so much of their halos.
  std::int64_t unneeded_rows_ = 0;
  std::map<std::pair<const Kernel*, Region>, Dispatch> dispatches_;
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
