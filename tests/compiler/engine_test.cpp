// Modules, their plans, and how the engine cuts up the work.

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "compiler/codegen/compile.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/engine/workspace.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/support/error.hpp"
#include "tests/compiler/units.hpp"
#include "tests/support/catch.hpp"

// Enough of CUDA for the kernels' own `Lanes` to be asked which cells a thread stores.
namespace gcac::prelude {
struct ThreadIndex {
  unsigned x;
} threadIdx, blockIdx, blockDim;
u32 __funnelshift_r(u32 low, u32 high, int count);
bool __any_sync(u32 lanes, bool condition);
template <class T>
T __shfl_sync(u32 lanes, T value, int source);
void __syncthreads();
}  // namespace gcac::prelude
#define __shared__ static

#include "runtime/prelude/lanes_cuda.hpp"

namespace gcac::testing {
namespace {

using Cells = std::vector<std::int64_t>;

// A run on the CPU, of a program whose fields are `int`s on a line of 200 cells.
class LineRun {
 public:
  explicit LineRun(const Module& module, const std::vector<std::pair<VariableId, Bits>>& parameters = {})
      : simulation_(module.program, configure(module.program, parameters, 0), [&](const State& state) {
          const auto image = [this, &module](std::size_t index) {
            plan = index;
            return jit::compile_cpp(module.plans[index].source);
          };
          return make_engine(module, open_cpu(1), image, state);
        }) {}

  void load(int field, std::int64_t first, const Cells& cells) {
    simulation_.engine().write({field}, first, std::as_bytes(std::span(cells)));
    simulation_.state().loaded[field] = true;
  }

  Cells first_field_after(int steps) {
    simulation_.initialise();
    simulation_.advance(steps);
    Cells cells(200);
    simulation_.read({0}, 0, std::as_writable_bytes(std::span(cells)));
    return cells;
  }

  std::size_t plan = 0;

 private:
  Simulation simulation_;
};

// Only what the geometry asks of a device.
class Processors final : public Device {
 public:
  Processors(Target target, int count) : target_(target), count_(count) {}
  Target target() const override { return target_; }
  std::string name() const override { return {}; }
  int processors() const override { return count_; }
  void require_memory(double /*bytes*/) const override {}
  std::unique_ptr<Memory> allocate(std::size_t /*size*/) override { return nullptr; }
  std::unique_ptr<Library> load(const std::string& /*image*/) override { return nullptr; }
  void finish() override {}

 private:
  Target target_;
  int count_;
};

// The CPU, with a count of its launches, and an allocation that fails on demand.
class Counting final : public Device {
 public:
  Target target() const override { return Target::Cpu; }
  std::string name() const override { return {}; }
  int processors() const override { return 1; }
  void require_memory(double /*bytes*/) const override {}
  std::unique_ptr<Memory> allocate(std::size_t size) override {
    if (std::exchange(fails_once, false)) throw machine_error("out of memory");
    return cpu_->allocate(size);
  }
  std::unique_ptr<Library> load(const std::string& image) override {
    return std::make_unique<Counted>(cpu_->load(image), launches);
  }
  void finish() override { cpu_->finish(); }

  int launches = 0;
  bool fails_once = false;

 private:
  struct Call final : Function {
    Call(std::unique_ptr<Function> of, int& total) : real(std::move(of)), count(total) {}
    void launch(const Launch& launch, std::span<const std::int64_t> arguments) override {
      ++count;
      real->launch(launch, arguments);
    }
    int resident_blocks(int /*threads*/) const override { return 1; }
    std::unique_ptr<Function> real;
    int& count;
  };
  struct Counted final : Library {
    Counted(std::unique_ptr<Library> of, int& total) : real(std::move(of)), count(total) {}
    std::unique_ptr<Function> function(const std::string& name) const override {
      return std::make_unique<Call>(real->function(name), count);
    }
    std::unique_ptr<Library> real;
    int& count;
  };

  std::shared_ptr<Device> cpu_ = open_cpu(1);
};

// Whether that many parts of this size cover the whole, with none to spare.
bool just_cover(std::int64_t parts, std::int64_t size, std::int64_t whole) {
  return parts * size >= whole && (parts - 1) * size < whole;
}

void check_strips(const prelude::Job& job, const StripPlan& chain, int steps, int rank,
                  const prelude::Shape& shape) {
  CHECK(just_cover(job.columns, chain.unit, shape.width));
  CHECK(job.strips % job.tiles == 0);
  CHECK(just_cover(job.strips / job.tiles, job.strip_rows, rank == 3 ? shape.depth : shape.height));
  if (rank == 3)
    CHECK(just_cover(job.tiles, chain.tile(steps).rows * chain.tile(steps).warps - 2 * steps * chain.margin,
                     shape.height));
}

bool has_one_owner_for_each_column(const Dispatch& dispatch, Tile tile) {
  const prelude::Job& job = dispatch.job;
  std::vector<int> owners(job.strips * job.columns);
  // The warps of a tile have the same columns.
  const std::int64_t threads = dispatch.launch.threads[0] / tile.warps;
  for (std::int64_t thread = 0; thread < dispatch.launch.blocks[0] * threads; ++thread) {
    prelude::threadIdx.x = unsigned(thread % threads);
    const prelude::Lanes lanes(job, thread / 32);
    if (lanes.owns) ++owners.at(lanes.strip * job.columns + lanes.first_column);
  }
  return std::ranges::count(owners, 1) == std::ssize(owners);
}

TEST_CASE("An inferred range gives a plan on planes, until a loaded value breaks it") {
  const Module module = codegen::compile(unit_from("grid g[200] of level: int; end "
                                                   "init do foreach g do level <= x % 4; end end "
                                                   "step do foreach g do level <= self[1].level; end end"),
                                         Target::Cpu);
  REQUIRE(module.plans.size() == 2);
  CHECK(module.plans[0].storage[0].kind == Storage::Kind::Planes);
  CHECK(module.plans[0].storage[0].bits == 2);
  CHECK(module.plans[1].storage[0].kind == Storage::Kind::Array);

  const std::int64_t odd_one = GENERATE(as<std::int64_t>(), 3, 4, -1, std::int64_t(1) << 40);
  LineRun run(module);
  run.load(0, 10, {1, 2, 3});
  run.load(0, 150, {odd_one});
  CHECK(run.plan == (odd_one == 3 ? 0 : 1));
  Cells expected(200);
  std::iota(&expected[1], &expected[4], 1);
  expected[141] = odd_one;
  CHECK(run.first_field_after(9) == expected);
}

TEST_CASE("A timer is on planes, until a loaded count does not suit its cell's stage") {
  const Module module = codegen::compile(
      unit_with_rule("grid g[200] of days: int; stage: int = 1; end",
                     "if stage == 1 then days <= days + 1; if days >= 2 or x == 7 then stage <= 2; end end"),
      Target::Cpu);
  REQUIRE(module.plans[0].storage[0].bits == 2);

  // As on resuming, the count comes while its cell is still in the default stage.
  const std::int64_t stage = GENERATE(1, 2);
  LineRun run(module);
  run.load(0, 150, {3});
  run.load(1, 150, {stage});
  Cells expected(200, 3);
  expected[7] = 1;
  expected[150] = stage == 1 ? 4 : 3;
  CHECK(run.first_field_after(9) == expected);
  CHECK(run.plan == (stage == 1 ? 1 : 0));
}

TEST_CASE("A field that stays equal in all cells is one value, until a loaded value differs") {
  const Module module = codegen::compile(unit_with_rule("grid g[200] of total: int; term: int = 1; end",
                                                        "total <= total + term; term <= term * 2;"),
                                         Target::Cpu);
  REQUIRE(module.plans.size() == 2);
  CHECK(module.plans[0].storage[1].kind == Storage::Kind::Uniform);
  CHECK(module.plans[1].storage[1].kind == Storage::Kind::Array);

  Cells terms(200, 1);
  terms[77] = GENERATE(1, 5);
  LineRun run(module);
  run.load(1, 0, terms);
  CHECK(run.plan == (terms[77] == 1 ? 0 : 1));
  for (std::int64_t& term : terms) term *= 1 + 2 + 4 + 8;
  CHECK(run.first_field_after(4) == terms);
}

TEST_CASE("A spin is one plane, until a loaded value is even") {
  const Module module =
      codegen::compile(unit_from("grid g[200] of spin: int; end "
                                 "init do foreach g do spin <= x % 3 == 0 ? 1 : -1; end end "
                                 "step do foreach g do spin <= -self[1].spin; end end"),
                       Target::Cpu);
  REQUIRE(module.plans[0].storage[0].bits == 1);
  Cells spins(200, -1);
  spins[3] = 1;
  spins[150] = GENERATE(1, 0, 3);
  LineRun run(module);
  run.load(0, 0, {spins.begin(), spins.begin() + 100});
  run.load(0, 100, {spins.begin() + 100, spins.end()});
  CHECK(run.plan == (spins[150] == 1 ? 0 : 1));
  std::ranges::rotate(spins, spins.begin() + 2);
  CHECK(run.first_field_after(2) == spins);
}

TEST_CASE("A parameter beyond its guard gets a later plan") {
  const Module module = codegen::compile(unit_from("parameter q = 3; grid g[200] of n: int; end "
                                                   "init do foreach g do n <= x % q; end end "
                                                   "step do foreach g do n <= (n + 1) % q; end end"),
                                         Target::Cpu);
  const std::int64_t q = GENERATE(2, 3, 4, 150);
  LineRun run(module, {{module.plans[0].parameters.at(0).parameter, q}});
  CHECK(run.plan == (q == 3 ? 0 : q < 3 ? 1 : 2));
  Cells expected(200);
  for (std::int64_t x = 0; x < 200; ++x) expected[x] = (x + 7) % q;
  CHECK(run.first_field_after(7) == expected);
}

TEST_CASE("A fold that the host knows ends no pass") {
  const Module module = codegen::compile(unit_from("grid g[200] of a: bool; left: u32 = 48; end "
                                                   "step do foreach g do a <= a != self[1].a; left <= left - "
                                                   "1; end if all(c in g: c.left == 0) then stop; end end"),
                                         Target::Cpu);
  const auto device = std::make_shared<Counting>();
  Simulation simulation(module.program, configure(module.program, {}, 0), [&](const State& state) {
    return make_engine(
        module, device, [&](std::size_t plan) { return jit::compile_cpp(module.plans[plan].source); }, state);
  });
  simulation.advance(100);
  simulation.engine().finish();
  CHECK(simulation.state().generation == 48);
  CHECK(device->launches == 6);
}

TEST_CASE("A run goes on with its own plan where a variant's tables do not fit") {
  const Module module =
      codegen::compile(unit_with_rule("parameter spread = 900.0; grid g[200] of u: f64 = 1; end",
                                      "u <= sum(i in -99..99: exp(-i * i / spread) * self[i].u) / 50 + x;"),
                       Target::Cpu);
  REQUIRE(!module.plans[0].tables.empty());
  const std::string image = jit::compile_cpp(module.plans[0].source);
  const auto cells_after = [&](bool tries_variant) {
    const auto device = std::make_shared<Counting>();
    Simulation simulation(module.program, configure(module.program, {}, 0), [&](const State& state) {
      return make_engine(
          module, device, [&](std::size_t /*plan*/) -> const std::string& { return image; }, state);
    });
    simulation.advance(2);
    if (tries_variant) {
      device->fails_once = true;
      const auto variant = std::make_shared<const Variant>(Variant{{}, module.plans[0], image});
      CHECK_THROWS_AS(rescheduling_of(simulation.engine())->reschedule(variant), Error);
    }
    simulation.advance(2);
    std::vector<double> cells(200);
    simulation.read({0}, 0, std::as_writable_bytes(std::span(cells)));
    return cells;
  };
  CHECK(cells_after(true) == cells_after(false));
}

TEST_CASE("There is one plan where inference gains nothing") {
  CHECK(codegen::compile(shipped_unit("life"), Target::Cpu).plans.size() == 1);
  CHECK(codegen::compile(shipped_unit("heat"), Target::Cuda).plans.size() == 1);
  CHECK(codegen::compile(shipped_unit("bitonic_merge"), Target::Cuda, true).plans.size() == 1);
}

TEST_CASE("A module survives as bytes, and at the end of a program") {
  const Module module = codegen::compile(shipped_unit("bitonic_merge"), Target::Cuda);
  const Module back = module_from(to_bytes(module));
  CHECK((to_bytes(back) == to_bytes(module)));
  REQUIRE(back.plans.size() == 2);
  CHECK((back.plans[1].source == module.plans[1].source));
  CHECK(std::holds_alternative<ExchangePlan>(back.plans[0].chains.at(0).form));
  CHECK(ir::to_text(back.program, back.step_ahead.value()) ==
        ir::to_text(module.program, module.step_ahead.value()));

  const std::string image("\0\xFF not text", 11);
  const std::string program = with_bundle("runtime", {{module}, {{.sm = 90, .plans = {image}}}});
  CHECK(program.starts_with("runtime"));
  const Bundle bundle = bundle_in(program).value();
  CHECK((to_bytes(bundle.modules.at(0)) == to_bytes(module)));
  CHECK(bundle.images.at(0).plans.at(0) == image);
  CHECK(!bundle_in("runtime"));
}

TEST_CASE("Life on 65536x65536 takes two bits a cell") {
  const Module module = codegen::compile(shipped_unit("life"), Target::Cuda);
  const Program& program = module.program;
  const auto& extents = program.grids[0].extents;
  const double bytes = memory_needed(program, module.plans[0],
                                     configure(program, {{extents[0], 65536}, {extents[1], 65536}}, 0));
  CHECK(bytes >= 65536.0 * 65536 / 4);
  CHECK(bytes < 1.2e9);
}

TEST_CASE("A launch of single cells covers the grid, within CUDA's limits") {
  const Coordinates sizes[] = {{1, 1, 1},       {5, 3, 1},         {1801, 1733, 1},  {1 << 30, 1, 1},
                               {1, 1 << 30, 1}, {129, 1031, 1033}, {65536, 65536, 1}};
  for (const Coordinates& size : sizes)
    for (const int cells_per_thread : {1, 4, 128}) {
      CAPTURE(size, cells_per_thread);
      const prelude::Shape shape = shape_of(size);
      const auto [blocks, threads, work, local, shared_bytes, most_parts] =
          cells_launch({.cells_per_thread = cells_per_thread}, shape);
      CHECK(threads[0] * threads[1] == cell_threads);
      CHECK(just_cover(blocks[0], threads[0] * cells_per_thread, shape.width));
      CHECK(just_cover(blocks[1], blocks[2] * threads[1], shape.rows));
      CHECK(std::max(blocks[1], blocks[2]) <= 65535);
    }
}

TEST_CASE("Strips store each cell once") {
  const std::string rule = GENERATE("elementary", "life", "heat", "heat3d");
  const Module module = codegen::compile(shipped_unit(rule), Target::Cuda);
  const Chain& chain = module.plans[0].chains.at(0);
  Grid grid = module.program.grids[0];
  for (const Boundary boundary : {Boundary::Wrap, Boundary::Fixed})
    for (const std::int64_t width : {1, 70, 127, 128, 640, 2048, 3841, 4096, 4097, 9001})
      for (const std::int64_t length : {1, 7, 301}) {
        CAPTURE(rule, boundary, width, length);
        grid.boundaries.fill(boundary);
        const prelude::Shape shape = shape_of({width,
                                               grid.rank == 3   ? 13
                                               : grid.rank == 2 ? length
                                                                : 1,
                                               grid.rank == 3 ? length : 1});
        for (const Kernel& pass : chain.passes) {
          const Dispatch on_gpu = strips_dispatch(chain, pass.steps, grid, shape, {whole(grid, shape)},
                                                  Processors(Target::Cuda, 132), 2);
          check_strips(on_gpu.job, *chain.strips(), pass.steps, grid.rank, shape);
          CHECK(has_one_owner_for_each_column(on_gpu, chain.strips()->tile(pass.steps)));
          check_strips(strips_dispatch(chain, pass.steps, grid, shape, {whole(grid, shape)},
                                       Processors(Target::Cpu, 3), 1)
                           .job,
                       *chain.strips(), pass.steps, grid.rank, shape);
        }
        if (const auto resident = resident_dispatch(*chain.strips(), grid, shape)) {
          check_strips(resident->job, *chain.strips(), 1, grid.rank, shape);
          CHECK(has_one_owner_for_each_column(*resident, {}));
        }
      }
}

TEST_CASE("A bitonic merge of 2^26 cells takes four passes") {
  const Module module = codegen::compile(shipped_unit("bitonic_merge"), Target::Cuda);
  const Chain& chain = module.plans[0].chains.at(0);
  const auto& exchanges = std::get<ExchangePlan>(chain.form);
  const prelude::Shape shape = shape_of({1 << 26, 1, 1});
  const std::size_t step_words = chain.passes[0].step_words;
  Cells steps(26 * step_words);
  for (std::size_t step = 0; step < 26; ++step) steps[step * step_words] = 1 << (25 - step);
  int passes = 0;
  for (std::span<std::int64_t> left = steps; !left.empty(); ++passes) {
    const auto [launch, job] = exchange_dispatch(exchanges, chain.passes[0], shape, left);
    CHECK(launch.blocks[0] * launch.threads[0] << exchanges.thread_bits == shape.width);
    REQUIRE(job.steps > 0);
    left = left.subspan(job.steps * step_words);
  }
  CHECK(passes == 4);
  CHECK(can_exchange(exchanges, shape, 64));
  for (const std::int64_t distance : {0, 3, 1 << 26}) CHECK(!can_exchange(exchanges, shape, distance));
  for (const std::int64_t width : {64, 100'000}) CHECK(!can_exchange(exchanges, shape_of({width, 1, 1}), 1));
}

TEST_CASE("NVRTC compiles a rule of each strategy", "[nvrtc]") {
  const std::pair<std::string, std::string> examples[] = {
      {"life", "bit-planes"}, {"heat", "streamed"}, {"bitonic_sort", "exchanges"}, {"ants", "general"}};
  for (const auto& [rule, strategy] : examples) {
    CAPTURE(rule);
    const Plan plan = codegen::compile(shipped_unit(rule), Target::Cuda).plans[0];
    CHECK(plan.strategies == std::vector{strategy});
    const auto compiled = jit::compile_cuda(plan.source, 90).kernels;
    for_each_kernel(plan, [&](const Kernel& kernel) {
      CAPTURE(kernel.name);
      CHECK(std::ranges::count(compiled, kernel.name, &jit::KernelResources::name) == 1);
    });
  }
}

}  // namespace
}  // namespace gcac::testing
