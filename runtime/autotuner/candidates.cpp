#include "runtime/autotuner/candidates.hpp"

#include <utility>

#include "runtime/support/progress.hpp"

namespace gcac::run {
namespace {

// Equal for plans that launch the same code in the same way.
std::pair<std::size_t, int> fingerprint(const Plan& plan) {
  const auto chain = std::ranges::find_if(plan.chains, &Chain::strips);
  return {std::hash<std::string>()(plan.source),
          chain == plan.chains.end() ? 0 : chain->strips()->length_percent};
}

}  // namespace

struct Candidates::Shared {
  std::shared_ptr<const VariantSource> source;
  std::size_t index = 0;
  std::mutex mutex;
  std::set<std::pair<std::size_t, int>> seen;
  double longest_seconds = 0;

  SharedVariant compile(const Tuning& tuning) {
    const Stopwatch watch;
    std::optional<Plan> plan = source->plan(index, tuning);
    std::unique_lock lock(mutex);
    if (!plan || !seen.insert(fingerprint(*plan)).second) return nullptr;
    lock.unlock();
    std::string image = source->image(*plan);
    lock.lock();
    longest_seconds = std::max(longest_seconds, watch.seconds());
    return std::make_shared<const Variant>(Variant{tuning, std::move(*plan), std::move(image)});
  }
};

Candidates::Candidates(std::shared_ptr<const VariantSource> source, std::size_t index, const Plan& own,
                       int threads)
    : shared_(std::make_shared<Shared>()), threads_(threads), centre_(source->start()) {
  shared_->source = std::move(source);
  shared_->index = index;
  shared_->seen.insert(fingerprint(own));
}

std::future<SharedVariant> Candidates::load(const Tuning& tuning) {
  return std::async(std::launch::async, &Shared::compile, shared_, tuning);
}

void Candidates::compile_around(const Tuning& best) {
  // The knob that is being turned needs no second round.
  if (std::exchange(centre_, best) != best) turned_ = std::min<std::size_t>(turned_, 1);
  while (waiting_.empty() && compiling_.empty() && !is_exhausted() && ++turned_ <= knobs().size()) {
    const KnobValues& turning = knobs()[next_knob_++ % knobs().size()];
    for (const int value : turning.tried) waiting_.emplace_back(best).*turning.knob = value;
  }
  for (; !waiting_.empty() && compiling_.size() < threads_; waiting_.pop_front())
    compiling_.push_back(load(waiting_.front()));
}

SharedVariant Candidates::take(bool waits) {
  while (!compiling_.empty() && (waits || is_ready(compiling_.front()))) {
    std::future<SharedVariant> first = std::move(compiling_.front());
    compiling_.pop_front();
    if (SharedVariant variant = first.get()) return variant;
  }
  return nullptr;
}

bool Candidates::is_at_rest() const {
  return std::ranges::all_of(compiling_, [](const auto& variant) { return is_ready(variant); });
}

double Candidates::longest_seconds() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->longest_seconds;
}

}  // namespace gcac::run
