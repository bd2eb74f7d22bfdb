#include "compiler/sema/analyze.hpp"
#include "tests/support/catch.hpp"
#include "tools/viewer/controls.hpp"
#include "tools/viewer/pace.hpp"
#include "tools/viewer/series.hpp"

namespace gcac::viewer {
namespace {

struct Played {
  std::int64_t steps = 0;
  std::vector<std::int64_t> frames;  // Their generations.
};

// Ten seconds of a machine that takes `most` steps in each slice of 8 ms.
Played play(double speed, std::int64_t most) {
  Pace pace(30);
  pace.set_speed(speed);
  pace.set_paused(false, 0);
  Played played;
  for (double now = 0; now < 10; now += pace.idle_seconds(now)) {
    const std::int64_t steps = std::min(pace.steps_due(now), most);
    if (steps == 0) continue;
    now += 0.008 * double(steps) / double(most);
    played.steps += steps;
    if (pace.took(steps, now)) played.frames.push_back(played.steps);
  }
  return played;
}

TEST_CASE("frames fall on whole batches, and keep their rate on a machine that cannot") {
  const Played easy = play(50, 20);
  CHECK(easy.frames.size() == 303);
  CHECK(std::ranges::all_of(easy.frames, [](std::int64_t generation) { return generation % 50 == 0; }));
  CHECK(play(0.25, 20).steps == 76);
  for (const double speed : {Pace::unlimited, 1e6}) {
    const Played hard = play(speed, 20);
    CHECK(hard.steps >= 25'000);
    CHECK(hard.frames.size() >= 300);
    CHECK(hard.frames.size() <= 305);
  }
}

TEST_CASE("a series stays bounded and even, and ends in the latest row") {
  const std::vector<Column> columns = {{"n"}};
  constexpr std::int64_t last = 5 * Series::most_rows + 3;
  Series series;
  for (std::int64_t generation = 0; generation <= last; ++generation)
    series.add(columns, {generation, {generation}});
  series.add(columns, {last, {-1}});
  const std::vector<Row>& rows = series.rows();
  CHECK(rows.size() == last / 8 + 2);
  CHECK(std::all_of(rows.begin(), rows.end() - 1,
                    [&](const Row& row) { return row.generation == 8 * (&row - rows.data()); }));
  CHECK(series.csv().ends_with(formatted("\n{},-1\n", last)));
  CHECK(series.plots()["generations"].size() <= 401);
  series.add({{"h[0]"}, {"h[1]"}}, {last, {1, 2}});
  CHECK(series.csv() == formatted("generation,h[0],h[1]\n{},1,2\n", last));
}

TEST_CASE("comments give labels, ranges and the speed, and change no digest") {
  const std::string rest = R"(
parameter side = 2 * half;
parameter fed = 1.0;
central total: f64 = first;
require seeded >= 0, "no";
grid g[side] of v: f64; end
init do foreach g do v <= seeded; end end
step do foreach g do v <= v * near + fed; end total = total + 1; end)";
  const ir::Unit unit = sema::analyze({"p.rule", R"(// About it.
// Play:2.5 steps a frame
program p;
parameter half = 4;  // Cells. [1..64]
// Two lines
// above it.
parameter seeded = 0.5;
// Not this one.
parameter gain = 1.0;  /* [ -1e-3 , 2 ] */
parameter near = gain / 2;  // As in Smith [3]
// Too far above.

parameter first = 0.0;)" + rest});
  const auto controls = controls_of(unit);
  const auto described = [&](const std::string& name) {
    const Control& control = controls.at(name);
    return formatted("{}|{}|{}", control.label,
                     control.range ? formatted("{} {}", control.range->low, control.range->high) : "",
                     std::array{"live", "start", "size"}[int(control.effect)]);
  };
  CHECK(described("half") == "Cells.|1 64|size");
  CHECK(described("seeded") == "Two lines above it.||start");
  CHECK(described("gain") == "|-0.001 2|live");
  CHECK(described("near") == "As in Smith [3]||live");
  CHECK(described("first") == "||start");
  CHECK(stated_speed(unit.program) == 2.5);
  CHECK(plain_summary(unit.program.summary) == "About it.");
  const std::string bare =
      "program p; parameter half = 4; parameter seeded = 0.5; parameter gain = 1.0; parameter near = gain / "
      "2; parameter first = 0.0;";
  CHECK(sema::analyze({"p.rule", bare + rest}).program.identity == unit.program.identity);
}

TEST_CASE("a guessed range has round ends, and holds the value") {
  const auto guess = [](const ScalarType& type, Bits value) {
    const run::Interval range = guessed_range(type, value);
    return formatted("{:g} {:g}", range.low, range.high);
  };
  const ScalarType real = ScalarType::of(Type::F64);
  CHECK(guess(real, bits_of(0.0)) == "0 1");
  CHECK(guess(real, bits_of(0.58)) == "0 1");
  CHECK(guess(real, bits_of(0.037)) == "0 0.1");
  CHECK(guess(real, bits_of(-2.0)) == "-5 5");
  CHECK(guess({}, 128) == "0 500");
  CHECK(guess({ScalarType::Kind::Unsigned, 8}, 30) == "0 255");
}

}  // namespace
}  // namespace gcac::viewer
