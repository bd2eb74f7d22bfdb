// The autotuner on a made-up card, whose times are reckoned and not measured; and `gcac tune` for real.

#include "runtime/autotuner/autotuner.hpp"

#include <atomic>
#include <map>

#include "runtime/support/error.hpp"
#include "tests/run/calls.hpp"

namespace gcac::testing {
namespace {

using run::Autotuner;

// Six steps a pass are fastest, and more so unrolled twice. Twelve spill.
double seconds_a_step(const Tuning& tuning) {
  const int steps = tuning.steps.value_or(8);
  return 1e-4 * (steps == 12 ? 16 : 1 + 0.2 * std::abs(steps - 6)) *
         (steps == 6 && tuning.unroll == 2 ? 0.9 : 1);
}

Plan plan_for(const Tuning& tuning) {
  Plan plan = {.source = formatted("{} {}", tuning.steps.value_or(8), tuning.unroll.value_or(3))};
  plan.chains.emplace_back().passes.emplace_back().steps = std::max(tuning.steps.value_or(8), 1);
  return plan;
}

struct Source final : VariantSource {
  Tuning start() const override { return {}; }
  std::optional<Plan> plan(std::size_t /*index*/, const Tuning& tuning) const override {
    return plan_for(tuning);
  }
  std::string image(const Plan& plan) const override {
    ++images;
    if (gate.valid()) gate.wait();
    if (plan.source.starts_with(broken)) throw std::logic_error("a fault of the compiler");
    return "";
  }
  std::optional<std::string> recall(const std::string& key) const override {
    return cache.contains(key) ? std::optional(cache[key]) : std::nullopt;
  }
  void remember(const std::string& key, const std::string& text) const override { cache[key] = text; }

  std::string broken = "none";
  std::shared_future<void> gate;
  mutable std::atomic<int> images = 0;
  mutable std::map<std::string, std::string> cache;
};

struct Card : Rescheduling {
  virtual ~Card() = default;

  const std::shared_ptr<const VariantSource>& variants() const override { return shared; }
  const Situation& situation() const override { return size; }
  const Plan& own_plan() const override { return own; }
  std::int64_t skipping_launches() const override { return skipped; }
  void reschedule(const std::shared_ptr<const Variant>& variant) override {
    if (variant && variant->tuning.steps == too_large) throw machine_error("out of memory");
    tuning = variant ? variant->tuning : Tuning();
  }

  // Returns the time over that of the model's schedule.
  double run(std::int64_t steps, std::int64_t every = 0, std::optional<std::int64_t> stop = {}) {
    tuning = {};
    Autotuner autotuner(*this, {.compilers = 2, .waits = true});
    autotuner.expect(steps, stop.has_value(), every);
    const std::int64_t last = stop.value_or(steps);
    double total = 0;
    for (std::int64_t done = 0; done < last;) {
      const std::int64_t due = autotuner.slice_steps(720), slice = std::min(due, last - done);
      autotuner.prepare_slice();
      skipped += int(has_idle_tiles);
      const double seconds = double(slice) * seconds_a_step(tuning);
      autotuner.learn(slice, seconds, slice < due);
      total += seconds;
      done += slice;
    }
    return total / (double(last) * seconds_a_step({}));
  }

  // As from Python, with the lengths of the calls in turn.
  void call(Autotuner& autotuner, const std::vector<std::int64_t>& lengths, int calls) const {
    for (int n = 0; n < calls; ++n) {
      std::int64_t left = lengths[n % lengths.size()];
      autotuner.expect(left, false, 0);
      while (left > 0) {
        const std::int64_t due = autotuner.slice_steps(720), slice = std::min(due, left);
        autotuner.prepare_slice();
        autotuner.learn(slice, double(slice) * seconds_a_step(tuning), slice < due);
        left -= slice;
      }
      autotuner.settle();
      REQUIRE(tuning == autotuner.best());
    }
  }

  std::shared_ptr<Source> source = std::make_shared<Source>();
  std::shared_ptr<const VariantSource> shared = source;
  Situation size = {0, {{4096, 4096, 1}}};
  Plan own = plan_for({});
  Tuning tuning;
  int too_large = -1;
  bool has_idle_tiles = false;
  std::int64_t skipped = 0;
};

constexpr std::int64_t long_run = 4'000'000;
const Tuning fastest = {.steps = 6, .unroll = 2};

TEST_CASE_METHOD(Card, "a long run finds the fastest schedule, and later ones of that size begin with it") {
  CHECK(run(long_run) < 1);
  CHECK(tuning == fastest);
  const int images = source->images;
  run(100'000);
  CHECK(tuning == fastest);
  CHECK(source->images == images + 1);

  SECTION("unless its passes do not fit between the observations") {
    run(50'000, 8);
    CHECK(tuning == Tuning());
    run(50'000, 600);
    CHECK(tuning == fastest);
  }
  SECTION("unless the run is over before it would gain") {
    run(100);
    CHECK(source->images == images + 1);
  }
  SECTION("but not those of another size") {
    size.extents[0][0] = 512;
    run(50'000);
    CHECK(tuning == Tuning());
  }
}

TEST_CASE_METHOD(Card, "a run tunes although its observations are far apart") {
  run(300'000, 1800);
  CHECK(tuning.steps == 6);
}

TEST_CASE_METHOD(Card, "short calls tune together, whatever call came first") {
  Autotuner autotuner(*this, {.compilers = 2, .waits = true});
  call(autotuner, {1}, 1);
  call(autotuner, {0}, 1);
  call(autotuner, {96}, 60'000);
  CHECK(tuning == fastest);
}

TEST_CASE_METHOD(Card, "calls of changing length seldom load a winner anew") {
  run(long_run);
  const int images = source->images;
  Autotuner autotuner(*this, {.waits = true});
  call(autotuner, {1200, 1800}, 1000);
  CHECK(tuning == fastest);
  CHECK(source->images <= images + 3);
}

TEST_CASE_METHOD(Card, "a run that may be short compiles nothing") {
  run(50'000);
  run(long_run, 0, 200'000);
  CHECK(source->images == 0);
}

TEST_CASE_METHOD(Card, "trials cost under 5% wherever a run ends, even if no candidate is any good") {
  too_large = 6;
  source->broken = "4 ";
  const std::int64_t steps = GENERATE(90'000, 100'000, 150'000, 1'000'000);
  CHECK(run(steps) < 1.05);
  CHECK(source->images > 0);
  source->cache.clear();
  CHECK(run(10 * long_run, 0, steps) < 1.05);
}

TEST_CASE_METHOD(Card, "a run goes on while its candidates compile") {
  std::promise<void> opening;
  source->gate = opening.get_future();
  {
    Autotuner autotuner(*this, {.compilers = 1});
    autotuner.expect(long_run, false, 0);
    for (int slice = 0; slice < 100; ++slice) {
      autotuner.prepare_slice();
      CHECK(tuning == Tuning());
      autotuner.learn(720, 0.1, false);
    }
    opening.set_value();
  }
  CHECK(source->images == 1);
}

TEST_CASE_METHOD(Card, "no schedule is judged while tiles are left out") {
  has_idle_tiles = true;
  run(1'000'000);
  CHECK(source->cache.empty());
}

void check_tune(const Calls& calls, const std::string& backend) {
  const Outcome outcome = calls.shell(formatted(R"(set -e; export GCAC_CACHE=$PWD/cache
    schedule=$(gcac tune life --size 1500x700 --backend {0} 2> trials)
    grep -q 'times as fast as model: steps=' trials
    for way in auto model "$schedule" steps=3,strips=50; do
      gcac run life --size 1500x700 --backend {0} --steps 20000 --schedule "$way" -o end.npy > end.csv
      [ $way != auto ] || cat end.npy end.csv > first
      cat end.npy end.csv | cmp - first
    done)",
                                                backend));
  CAPTURE(outcome.out, outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE_METHOD(Calls, "gcac tune prints a schedule that changes no bit on the CPU") {
  check_tune(*this, "cpu");
}

TEST_CASE_METHOD(Calls, "gcac tune prints a schedule that changes no bit on the GPU", "[gpu]") {
  check_tune(*this, "cuda");
}

TEST_CASE_METHOD(Calls, "gcac build takes a schedule") {
  const Outcome outcome = shell(R"(set -e
    gcac build life --gpus none --schedule steps=3 -o three
    ./three --size 300x200 --steps 50 --backend cpu | cmp - <(gcac run life --size 300x200 --steps 50)
    grep -q depth_3 three)");
  CAPTURE(outcome.out, outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE_METHOD(Calls, "what cannot be tuned is refused") {
  for (const char* schedule :
       {"fast", "steps", "steps=", "steps=13", "steps=2,steps=3", "steps=2,", "rows=-1"})
    check_refusal(formatted("life --schedule {}", schedule), Status::BadCall, "--schedule takes");
  check_refused(call("tune life --boundary endless --backend cpu"), Status::BadCall, "only a bounded grid");
  const Outcome stopped = call("tune bitonic_sort --size 64 --backend cpu");
  CHECK(stopped.out == "model\n");
  CHECK(contains(stopped.err, "the program stopped at generation"));
}

}  // namespace
}  // namespace gcac::testing
