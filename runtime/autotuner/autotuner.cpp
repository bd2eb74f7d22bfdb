#include "runtime/autotuner/autotuner.hpp"

#include <numeric>
#include <utility>

#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "runtime/support/serial.hpp"

namespace gcac::run {
namespace {

// Of a run's time. The manual promises 5%, which leaves room for what the compilers take from the host.
constexpr double budget_share = 0.03;
// A challenger that spills its registers can be this many times slower.
constexpr double worst_slowness = 20;
// To read a variant from the cache and load it; and to compile one, unless some were seen to take longer.
constexpr double load_seconds = 0.02, compile_seconds = 4;
// Until then, slices are too short to show how long the run will take.
constexpr double warm_up_seconds = 0.3;
// So many steps in a row lose nothing to the few that are left over from the passes.
constexpr std::int64_t long_cadence = 2000;

// Each step that is left over costs up to a pass.
bool suits(std::int64_t pass_steps, std::int64_t cadence) {
  return double(cadence % pass_steps * pass_steps) <= budget_share * double(cadence);
}

}  // namespace

Autotuner::Autotuner(Rescheduling& engine, Policy policy) : engine_(engine), policy_(std::move(policy)) {}

void Autotuner::expect(std::int64_t steps, bool may_end_early, std::int64_t every) {
  steps_left_ = double(steps);
  may_end_early_ = may_end_early;
  std::int64_t cadence = every > 0 ? std::min(every, steps) : steps;
  if (cadence >= long_cadence) cadence = 0;
  if (std::exchange(streak_.cadence, cadence) != cadence) streak_.seconds = 0;
  if (steps > 0) streak_.seconds += steps_left_ * step_seconds_;
  if (cadence != cadence_ && streak_.seconds >= streak_.needed) {
    streak_.needed *= 2;
    begin(cadence);
  }
  is_on_cadence_ = cadence == cadence_;
  if (is_on_cadence_) return take_up_record();
  duel_.reset();
  if (best_ && !suits(pass_steps(best_), cadence))
    std::tie(best_, cadence_) = std::pair(nullptr, std::nullopt);
}

void Autotuner::begin(std::int64_t cadence) {
  situation_ = engine_.situation();
  cadence_ = cadence;
  best_ = challenger_ = nullptr;
  duel_.reset();
  loading_ = {};
  std::erase_if(searches_, [](const auto& search) { return !search || search->is_at_rest(); });
  searches_.emplace_back();
  std::optional<Record> known = policy_.is_eager ? std::nullopt : recalled(cadence);
  if (!known && cadence != 0 && !policy_.is_eager)
    if (std::optional<Record> free = recalled(0); free && suits(free->pass_steps, cadence)) known = free;
  record_ = known.value_or(Record());
  awaits_record_ = record_.gain > 0;
}

std::string Autotuner::key(std::int64_t cadence) const {
  std::string text = formatted("{} {}", situation_.plan, cadence);
  for (const auto& [width, height, depth] : situation_.extents)
    text += formatted(" {}x{}x{}", width, height, depth);
  return text;
}

std::optional<Autotuner::Record> Autotuner::recalled(std::int64_t cadence) const {
  std::optional<std::string> bytes = engine_.variants()->recall(key(cadence));
  if (!bytes) return std::nullopt;
  Unpacker in(std::move(*bytes));
  return Record{in.take<std::string>(), in.take<std::int64_t>(), in.take<double>(), in.take<bool>()};
}

void Autotuner::remember() const {
  std::string bytes;
  put(bytes, record_.tuning, record_.pass_steps, record_.gain, record_.is_finished);
  engine_.variants()->remember(key(cadence_.value()), bytes);
}

std::int64_t Autotuner::pass_steps(const SharedVariant& variant) const {
  return steps_a_pass(variant ? variant->plan : engine_.own_plan());
}

std::int64_t Autotuner::slice_steps(std::int64_t usual) const {
  if (!duel_) return best_ ? std::max<std::int64_t>(usual / pass_steps(best_), 1) * pass_steps(best_) : usual;
  // Both take whole passes, and a rule may act on even steps only. Where the steps that are left over at an
  // observation matter, they take whole stretches between observations.
  const double steps = duel_->slice_seconds() / step_seconds_;
  const std::int64_t passes = std::lcm(std::lcm(pass_steps(best_), pass_steps(challenger_)), 2),
                     stretch = cadence_.value_or(0);
  const bool is_long = double(stretch) > std::max(steps, double(passes));
  const std::int64_t unit =
      stretch == 0 || (is_long && suits(pass_steps(challenger_), stretch)) ? passes : stretch;
  return std::int64_t(std::ceil(steps / double(unit))) * unit;
}

void Autotuner::prepare_slice() { take_up(duel_ && duel_->is_challengers_turn()); }

void Autotuner::take_up(bool is_challenged) {
  if (cadence_ && situation_ != engine_.situation()) begin(*cadence_);
  const Stopwatch watch;
  // A variant may need more memory than there is.
  if (const std::optional<Error> failure =
          failure_of([&] { engine_.reschedule(is_challenged ? challenger_ : best_); })) {
    if (failure->status() != Status::Machine) throw Error(*failure);
    (is_challenged ? challenger_ : best_) = nullptr;
    duel_.reset();
    engine_.reschedule(best_);
  }
  spent_ += watch.seconds();
  skipping_launches_ = engine_.skipping_launches();
}

void Autotuner::learn(std::int64_t steps, double seconds, bool is_cut) {
  if (steps == 0) return;
  elapsed_ += seconds;
  steps_taken_ += double(steps);
  steps_left_ -= double(steps);
  if (duel_ && duel_->is_challengers_turn())
    spent_ += std::max(0.0, seconds - double(steps) * step_seconds_);
  else
    step_seconds_ = seconds / double(steps);
  if (!is_on_cadence_ || situation_ != engine_.situation()) return;
  take_up_record();
  // Such slices say little about other runs. The challenger waits for another chance.
  cut_slices_ = is_cut && cadence_ == 0 && steps < long_cadence / 2 ? cut_slices_ + 1 : 0;
  if (cut_slices_ > 1 || engine_.skipping_launches() != skipping_launches_) return duel_.reset();
  if (cut_slices_ > 0) return;
  if (duel_) {
    duel_->add(steps, seconds);
    if (!duel_->is_over()) return;
    judge();
  }
  if (policy_.compilers > 0 && elapsed_ > warm_up_seconds && !record_.is_finished && !awaits_record_)
    find_challenger();
}

double Autotuner::spare_seconds() const {
  if (policy_.is_eager) return HUGE_VAL;
  return budget_share * (elapsed_ + (may_end_early_ ? 0 : steps_left_ * step_seconds_)) - spent_;
}

Candidates& Autotuner::search() {
  if (!searches_.back())
    searches_.back() = std::make_unique<Candidates>(engine_.variants(), situation_.plan, engine_.own_plan(),
                                                    policy_.compilers);
  return *searches_.back();
}

void Autotuner::take_up_record() {
  if (!awaits_record_) return;
  if (!loading_.valid()) {
    if ((steps_taken_ + (may_end_early_ ? 0 : steps_left_)) * record_.gain < load_seconds) return;
    loading_ = search().load(parse_tuning(record_.tuning));
    // If its code has left the cache, the run goes on meanwhile.
    is_ready(loading_, 2 * load_seconds);
  }
  if (!policy_.waits && !is_ready(loading_)) return;
  awaits_record_ = false;
  failure_of([&] { best_ = loading_.get(); });
}

void Autotuner::find_challenger() {
  // A run must not end so soon that it would wait for a compiler.
  const double compiling =
      std::max({compile_seconds, policy_.compile_seconds, searches_.back() ? search().longest_seconds() : 0});
  const bool may_compile =
      spare_seconds() > compiling || (!may_end_early_ && steps_left_ * step_seconds_ > 3 * compiling);
  if (!may_compile && !searches_.back()) return;
  while (!challenger_) {
    if (may_compile) search().compile_around(best());
    if (search().is_exhausted()) {
      record_.is_finished = true;
      return remember();
    }
    // A variant that does not compile is no reason to end a user's run.
    const std::optional<Error> failure = failure_of([&] { challenger_ = search().take(policy_.waits); });
    if (failure && policy_.is_eager) throw Error(*failure);
    if (!challenger_ && (search().is_compiling() || !may_compile)) return;
  }
  duel_.emplace();
  const double risk = worst_slowness * double(slice_steps(0)) * step_seconds_;
  if (spare_seconds() >= load_seconds + 4 * Duel::turn_seconds + risk) return;
  duel_.reset();
  // It is not worth the wait for whole stretches, which would hold up the others.
  if (!suits(pass_steps(challenger_), cadence_.value())) challenger_ = nullptr;
}

void Autotuner::judge() {
  const Outcome outcome = {challenger_->tuning, best(), duel_->of_challenger(), duel_->of_holder(),
                           duel_->is_won()};
  if (outcome.is_won) {
    best_ = challenger_;
    step_seconds_ = outcome.challenger_seconds;
    record_ = {tuning_text(best_->tuning), pass_steps(best_),
               record_.gain + outcome.holder_seconds - outcome.challenger_seconds};
    remember();
  }
  challenger_ = nullptr;
  duel_.reset();
  if (policy_.on_outcome) policy_.on_outcome(outcome);
}

}  // namespace gcac::run
