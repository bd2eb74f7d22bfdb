// The limits of containers, and of a GPU's watchdog.

#include <cmath>
#include <filesystem>

#include "compiler/codegen/compile.hpp"
#include "compiler/interp/interpreter.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/cpu/control_groups.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/support/pacer.hpp"
#include "tests/compiler/units.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {
namespace {

class KernelFiles : public Scratch {
 public:
  void put(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    write(name, text);
  }
  double bytes() const { return cpu::bytes_left_in_groups(path("")); }
  double cores() const { return cpu::cores_in_groups(path("")); }
};

TEST_CASE_METHOD(KernelFiles, "The tightest of a group's ancestors counts, in version 2") {
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  CHECK(std::isinf(cores()));
  CHECK(std::isinf(bytes()));
  put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  put("sys/fs/cgroup/job/memory.max", "4000\n");
  put("sys/fs/cgroup/job/memory.stat", "file 2000\nanon 1000\n");
  CHECK(cores() == 2.5);
  CHECK(bytes() == 3000);
}

TEST_CASE_METHOD(KernelFiles, "In version 1 a container sees its own group as the root") {
  put("proc/self/cgroup", "5:cpuset:/docker/a\n4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n0::/\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK(std::isinf(cores()));
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
  put("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_cache 5000\ntotal_rss 2000\n");
  CHECK(cores() == 3);
  CHECK(bytes() == 7000);
}

// A device whose clock moves only by its launches.
struct Paced {
  double seconds_a_position = 0, clock = 0, longest = 0;
  int launches = 0, waits = 0;
  Pacer pacer = {100, [this] { return ++waits, clock; }};

  void run(std::int64_t positions) {
    std::int64_t next = 7;
    pacer.run({next, next + positions, 10}, [&](std::int64_t first, std::int64_t last) {
      CHECK((first == next && last > first && first % 10 == 7));
      next = last;
      ++launches;
      clock += double(last - first) * seconds_a_position;
      longest = std::max(longest, double(last - first) * seconds_a_position);
    });
    CHECK(next == 7 + positions);
  }
};

TEST_CASE("A minute's work goes in launches of about a tenth of a second") {
  Paced device = {6e-5};
  device.run(1'000'003);
  CHECK(device.longest < 0.11);
  CHECK(device.launches < 620);
}

TEST_CASE("Quick work soon goes whole, and is seldom waited for") {
  Paced device = {1e-10};
  for (int step = 0; step < 1000; ++step) device.run(1'000'000);
  CHECK(device.launches < 1020);
  CHECK(device.waits < 30);
}

class WatchedCpu final : public Device {
 public:
  Target target() const override { return Target::Cpu; }
  std::string name() const override { return cpu_->name(); }
  int processors() const override { return 1; }
  bool has_watchdog() const override { return true; }
  void require_memory(double bytes) const override { cpu_->require_memory(bytes); }
  std::unique_ptr<Memory> allocate(std::size_t size) override { return cpu_->allocate(size); }
  std::unique_ptr<Library> load(const std::string& image) override { return cpu_->load(image); }
  void finish() override { ++waits, cpu_->finish(); }

  int waits = 0;

 private:
  std::shared_ptr<Device> cpu_ = open_cpu(1);
};

std::vector<Bits> observed_after_steps(const Program& program, const EngineFactory& make) {
  Simulation simulation(program, configure(program, {}, 0), make);
  simulation.initialise();
  simulation.advance(9);
  return simulation.observe().values;
}

TEST_CASE("Launches in pieces give the interpreter's bits") {
  const auto [extents, link] =
      GENERATE(std::pair("40001", "1"), std::pair("301, 203", "1, 1"), std::pair("31, 29, 43", "1, 0, 1"));
  const ir::Unit unit = unit_from(formatted(
      "grid g[{0}] of u: f64; n: i32; end grid h[{0}] of on: bool; end "
      "init do foreach g do u <= uniform(); end foreach h do on <= chance(0.5); end end "
      "step do foreach g do u <= u / 3 + self[{1}].u; self[{1}].n += floor(u); end foreach h do on <= on != "
      "self[{1}].on; end end "
      "observe total = sum(c in g: c.u); observe most = max(c in g: c.n); observe lit = count(c in h: c.on);",
      extents, link));
  const Module module = codegen::compile(unit, Target::Cpu);
  const auto device = std::make_shared<WatchedCpu>();
  const auto image = [&](std::size_t plan) { return jit::compile_cpp(module.plans[plan].source); };
  CHECK(observed_after_steps(module.program, [&](const State& state) {
          return make_engine(module, device, image, state);
        }) == observed_after_steps(unit.program, [&](const State& state) {
          return interp::make_interpreter(unit, state);
        }));
  CHECK(device->waits > 20);
}

}  // namespace
}  // namespace gcac::testing
