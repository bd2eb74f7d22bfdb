// Runs that take their steps together. The differential tests put drawn programs in a batch too.

#include <cmath>
#include <set>

#include "compiler/codegen/compile.hpp"
#include "runtime/engine/field_store.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/runnable.hpp"
#include "runtime/sweep/run_batch.hpp"
#include "tests/compiler/units.hpp"
#include "tests/run/calls.hpp"

namespace gcac::testing {
namespace {

constexpr int h100_multiprocessors = 132, h100_shared_bytes = 227 << 10;

// Control code of every kind, which no engine could take ahead of its folds.
constexpr const char* steered = R"(program steered;
  parameter width = 9;
  parameter height = 7;
  parameter goal = 300;
  central weights: i16[3];
  central drift: f32 = 0.5;
  grid g[width, height] of level: int; mark: u2; end
  function root_of(square: int): int do
    for k in 0..9 do if k * k >= square then return k; end end
    return 0;
  end
  init do foreach g do level <= random(9); end end
  step do
    let root = root_of(generation);
    weights[random(3)] += g[generation, 1].mark - 1;
    drift = drift * 0.5 + sin(uniform());
    while any(c in g: c.level > 20) do foreach g do level <= level div 2; end end
    if chance(0.5) then
      foreach g do level <= level + weights[x % 3] % 5 + root; end
    else
      foreach g do mark <= self[1, 0].mark + level; end
    end
    if sum(c in g: c.level) > goal and chance(0.05) then stop; end
  end
  observe weight = weights[0] + 10 * weights[2];
  observe spread = sum(c in g: c.level * drift);
  observe least = min(c in g: c.level * drift);)";

// Runs fail at their own times: in a rule, in mid-step, in an observation, and past the end of the series.
constexpr const char* fallible = R"(program fallible;
  parameter limit = 999;
  parameter total_limit = 99999;
  parameter rain: u8[] = [i % 3 for i in 0..59];
  grid g[19, 7] of level: int; end
  function checked_total(total: int): int do assert total < total_limit, "the total is too high"; return total; end
  step do
    foreach g do level <= level + random(2) * rain[generation]; end
    foreach g do assert level < limit, "the level is too high"; end
  end
  observe first = g[0, 0].level;
  observe odd = count(c in g by c.level % 3 in 0..2);
  observe halves = [f32(first / 2), -0.5];
  observe total = checked_total(sum(c in g: c.level));)";

struct Sweeps : Calls {
  Sweeps() {
    write("steered.rule", steered);
    write("fallible.rule", fallible);
  }

  // Of the last call that wrote @stats.json.
  int runs_at_once() const {
    const std::string stats = read("stats.json"), key = "\"runs_at_once\":";
    return std::stoi(stats.substr(stats.find(key) + key.size()));
  }
};

double seconds_saved(const std::string& rule, int side, int runs, std::int64_t every) {
  const Module module = codegen::compile(shipped_unit(rule), Target::Cuda);
  const auto& extents = module.program.grids[0].extents;
  const State state = configure(module.program, {{extents[0], side}, {extents[1], side}}, 0);
  const Forecast run =
      StepModel(module, module.plans[0], state, every, h100_shared_bytes).forecast().times(10000);
  return share_out(std::vector(runs, run), h100_multiprocessors).seconds_saved;
}

TEST_CASE("A batch is for many small runs, or for one that would wait on its rows") {
  CHECK(seconds_saved("ising", 128, 1024, 0) > 10);
  CHECK(seconds_saved("ising", 4096, 2, 0) == 0);
  CHECK(seconds_saved("life", 256, 1, 1) > 0.05);
  CHECK(seconds_saved("life", 256, 1, 0) == 0);
  CHECK(seconds_saved("life", 4096, 1, 1) == 0);
}

TEST_CASE("One large run does not hold up a batch of small ones") {
  std::vector<Forecast> runs(500, {.alone = 0.01, .crowded = 0.005, .launched = 0.04});
  runs[7] = {.alone = 10, .crowded = 10, .launched = 0.1};
  runs[8] = {.alone = HUGE_VAL, .crowded = HUGE_VAL};
  const Sharing sharing = share_out(runs, h100_multiprocessors);
  CHECK(sharing.longest_alone == 0.01);
  CHECK(sharing.seconds < 0.2);
}

TEST_CASE("Checks, series and short observed arrays do not keep a program out of a batch") {
  const auto batch_of = [](const ir::Unit& unit) {
    return codegen::compile(unit, Target::Cuda).plans[0].batch;
  };
  CHECK(batch_of(sema::analyze({"fallible.rule", fallible})).value().columns == 7);
  CHECK(batch_of(shipped_unit("flood")));
  const std::string start =
      "parameter n = 3; grid g[9] of a: int; end step do foreach g do a <= a + x; end end ";
  CHECK(batch_of(unit_from(start + "observe h = [i * generation for i in 1..64];")));
  CHECK(!batch_of(unit_from(start + "observe h = [i * generation for i in 0..64];")));
  CHECK(!batch_of(unit_from(start + "observe h = [i * generation for i in 0..n];")));
}

TEST_CASE("NVRTC compiles a batch of each strategy, and keeps it in registers", "[nvrtc]") {
  const auto compiled = [](const ir::Unit& unit, int sm) {
    const BatchPlan batch = codegen::compile(unit, Target::Cuda).plans[0].batch.value();
    const auto kernels = jit::compile_cuda(batch.source, sm).kernels;
    REQUIRE(kernels.size() == 1);
    CHECK(kernels[0].name == batch.kernel.name);
    return kernels[0];
  };
  // A cached strip, or the arguments of a rule, would take more.
  for (const char* rule : {"life", "heat", "bitonic_merge", "ants"}) {
    CAPTURE(rule);
    CHECK(compiled(shipped_unit(rule), 90).stack_bytes < 100);
  }
  // This one runs out of registers, and its stack holds nothing else.
  const auto crowded =
      compiled(sema::analyze({"steered.rule", steered}), jit::describe_nvrtc().archs.front());
  CHECK(crowded.stack_bytes <= (crowded.spill_bytes + 7) / 8 * 8);
  CHECK(crowded.stack_bytes <= 128);
}

TEST_CASE_METHOD(Sweeps, "In a batch each run ends in its own time, and one that fails stops no other") {
  const auto module =
      std::make_shared<const Module>(codegen::compile(sema::analyze({"steered.rule", steered}), Target::Cpu));
  int compilations = 0;
  const auto image = [&](std::size_t plan) {
    ++compilations;
    return jit::compile_cpp(module->plans[plan].source);
  };
  const std::shared_ptr<Device> device = open_cpu(1);
  const run::Runnable runnable = run::compiled(module, device, image, {});
  BatchKernel kernel(*module, device, {});
  run::Supervisor nobody;
  run::RunBatch batch(kernel, 3, nobody);
  const auto make_run = [&](std::int64_t seed) {
    return std::make_unique<run::SingleRun>(module->program,
                                            run::RunOptions{{.steps = 300, .seed = seed}, {}, 3}, nobody);
  };
  const auto keeping = [](std::vector<Bits>& kept) {
    const auto keep = [&kept](const std::vector<Row>& rows) {
      for (const Row& row : rows) kept.insert(kept.end(), {row.generation, row.values[0], row.values[1]});
    };
    return run::Listener{keep, [](std::int64_t /*steps*/) {}};
  };

  std::vector<std::vector<Bits>> together(4);
  std::set<std::int64_t> ends;
  for (int seed = 0; seed < 4; ++seed) {
    run::Listener listener = keeping(together[seed]);
    if (seed == 1)
      listener.progress = [](std::int64_t steps) {
        if (steps > 0) throw machine_error("the disk is full");
      };
    batch.add([&] { return make_run(seed); }, runnable.make_one_of_many, listener,
              [&](const run::RunSummary& summary) { ends.insert(summary.last_generation); });
  }
  CHECK(contains(error_of([&] { batch.perform(); }), "the disk is full"));
  CHECK(compilations == 1);
  CHECK(ends.size() == 3);
  for (const int seed : {0, 2, 3}) {
    std::vector<Bits> alone;
    make_run(seed)->perform(runnable.make_engine, keeping(alone));
    CHECK(together[seed] == alone);
  }
}

TEST_CASE_METHOD(Sweeps, "On the CPU a sweep's runs share out the threads") {
  const std::string sweep = "@steered.rule --steps 20 --every 5 --sweep width=3,9 --runs 4";
  const std::string expected = csv(sweep);
  CHECK(csv(sweep + " --backend cpu --threads 3 --stats @stats.json") == expected);
  CHECK(runs_at_once() == 3);
}

TEST_CASE("An element that is copied out is the one that was written") {
  const std::shared_ptr<Device> device = open_cpu(1);
  const Field field{.type = {ScalarType::Kind::Signed, 12}, .shape = {2}};
  const Storage storage = GENERATE(Storage{Storage::Kind::Array}, Storage{Storage::Kind::Planes, 5, -16, 15});
  const prelude::Shape shape = shape_of({131, 3, 1});
  FieldStore store(*device, field, storage, shape);
  store.create({0, 0}, 2, std::nullopt);
  std::vector<std::int16_t> cells(131 * 3 * 2), copied;
  for (std::size_t n = 0; n < cells.size(); ++n) cells[n] = std::int16_t(int(n * n % 31) - 16);
  store.write(0, std::as_bytes(std::span(cells)));
  const std::unique_ptr<Memory> memory = device->allocate(64);
  std::vector<Bits> words(store.words_of_element());
  for (std::int64_t n = 0; n < std::ssize(cells); ++n) {
    store.copy_element(n / 2, n % 2, *memory, 8);
    memory->download(8, std::as_writable_bytes(std::span(words)));
    copied.push_back(std::int16_t(store.element_from(n / 2, words)));
  }
  CHECK(copied == cells);
}

TEST_CASE_METHOD(Sweeps, "A batch's rows and files are those of single runs", "[gpu]") {
  const auto [sweep, field] = GENERATE(table<std::string, std::string>({
      {"ising --size 134x6 --steps 13 --sweep temperature=1.5,2.3,3", "up"},
      {"life --steps 13 --sweep width=5,128,261 --sweep height=3,10", "alive"},
      {"life --size 33x9 --steps 13 --strategy general", "alive"},
      {"heat --size 45x7 --steps 13 --sweep rate=0.1,0.2", "u"},
      {"heat3d --size 9x7x5 --steps 13", "u"},
      {"sandpile --size 9x7 --sweep heap=30,100", "topplings"},
      {"bitonic_sort --sweep width=16,64", "value"},
      {"ants --size 11x9 -p ants=20 --steps 13", "black"},
      {"elementary --size 140 --steps 13 --sweep code=30,110", "on"},
      {"@steered.rule --steps 40 --sweep goal=300,800", "level"},
      {"@fallible.rule --steps 40", "level"},
      {"potts --size 18x6 --steps 13 --sweep temperature=0.5,1.5", "spin"},
      {"flood --size 12x9 --sweep roughness=0.05,0.1", "depth"},
  }));
  const std::string call = formatted("{} --runs 100 --every 4 -o {}=@", sweep, field);
  CAPTURE(call);
  const std::string single = csv(call + "single_{run}.npy --backend cpu");
  CHECK((csv(call + "batch_{run}.npy --backend cuda --stats @stats.json") == single));
  CHECK(runs_at_once() >= 100);
  for (const std::string run : {"00", "57", "99"}) {
    const std::string number = has("single_" + run + ".npy") ? run : "0" + run;
    CHECK((read("batch_" + number + ".npy") == read("single_" + number + ".npy")));
  }
}

TEST_CASE_METHOD(Sweeps, "A run that fails in a batch fails as it does alone", "[gpu]") {
  const auto [setting, message] = GENERATE(table<std::string, std::string>({
      {"-p limit=25", "the level is too high"},
      {"-p total_limit=2000", "the total is too high"},
      {"-p limit=999", "'rain' is read beyond"},
  }));
  const std::string sweep = "run @fallible.rule --steps 100 --every 4 --runs 100 " + setting;
  const Outcome alone = call(sweep + " --backend cpu --threads 1"),
                together = call(sweep + " --backend cuda");
  CHECK(contains(alone.err, message));
  CHECK(together.status == alone.status);
  CHECK(together.err == alone.err);
  CHECK(together.out.starts_with(alone.out));
}

TEST_CASE_METHOD(Sweeps, "A batch goes on from files and checkpoints", "[gpu]") {
  const std::string sweep = "tests/run/walk.rule --runs 50 --every 7 --stats @stats.json ";
  csv("tests/run/walk.rule --steps 3 -o board.on=@start.npy");
  for (const std::string backend : {"cpu", "cuda"})
    csv(formatted("{}--steps 30 -i board.on=@start.npy --checkpoint @{{run}}_{}.npz --backend {}", sweep,
                  backend, backend));
  const std::string expected = csv(sweep + "--steps 60 --resume @{run}_cpu.npz --backend cpu");
  CHECK((csv(sweep + "--steps 60 --resume @{run}_cuda.npz --backend cuda") == expected));
  CHECK(runs_at_once() == 50);
}

TEST_CASE_METHOD(Sweeps, "A standalone executable has a batch", "[gpu]") {
  const std::string gpus = std::to_string(open_gpu(0)->sm());
  REQUIRE(call("build @steered.rule -o @steered --gpus " + gpus).status == 0);
  const Outcome outcome = execute(
      {path("steered"), "--backend", "cuda", "--steps", "40", "--runs", "50", "--stats", path("stats.json")});
  CHECK(outcome.out == csv("@steered.rule --steps 40 --runs 50"));
  CHECK(runs_at_once() == 50);
}

TEST_CASE_METHOD(Sweeps, "Reads of single cells may wait, as folds do", "[gpu]") {
  write("walker.rule", R"(program walker;
    grid g[300] of on: bool; count: i9; end
    init do foreach g do on <= x == 0; end end
    step do
      foreach g do on <= self[-1].on; count <= count - on; end
      if g[37].on then stop; end
    end
    observe behind = g[generation - 1].count;)");
  CHECK(csv("@walker.rule --steps 60 --every 1 --backend cuda") == csv("@walker.rule --steps 60 --every 1"));
}

}  // namespace
}  // namespace gcac::testing
