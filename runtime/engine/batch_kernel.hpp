#pragma once

#include <future>

#include "runtime/core/simulation.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/engine/forecast.hpp"

namespace gcac {

// Takes the steps of many small runs in one launch. A block of the GPU has each run: its control code, its
// rules and its rows. Between launches each is an ordinary simulation, whose engine does everything else.
class BatchKernel {
 public:
  // A run that may take its steps here.
  struct Member {
    Simulation* simulation;
    std::int64_t every;
    std::int64_t last;  // This generation gets a row, and so does one that stops.
    Forecast step;
    std::vector<Bits> constants;  // Empty if its plan has no batch.

    std::int64_t steps = 0;  // To take in the next launch.
    std::vector<Row> rows;   // Of that launch.
  };

  // A guess, for a run that goes on until its cells make it stop.
  static constexpr std::int64_t steps_to_settle = 10000;

  // `images` gives the machine code of a plan's batch. The module must outlive it.
  BatchKernel(const Module& module, std::shared_ptr<Device> device, ImageSource images);

  // Of a step under the first plan.
  Forecast forecast(const State& state, std::int64_t every) const {
    return forecast(first_plan(module_, state.variables), state, every);
  }
  // Whether such runs would save enough here to be worth a second kernel.
  bool pays(std::span<const Forecast> runs) const;
  double bytes_needed(const State& state) const;
  const Device& device() const { return *device_; }
  // In another thread, so that the plan's own kernels can be compiled meanwhile.
  void start_compiling();
  // The time spent waiting for that.
  double compile_seconds() const { return compile_seconds_; }

  // The simulation must be initialised, with an engine of this module on this device.
  Member admit(Simulation& simulation, std::int64_t every, std::int64_t last);
  // As Simulation::advance for each, in a block or by its own launches, whichever should be sooner done.
  // Returns how many were in blocks, once the device has finished.
  std::int64_t advance(std::span<Member* const> members);
  // The same, with a block for every one. They must have one plan.
  void launch(std::span<Member* const> members, const Blocks& blocks);

 private:
  struct Loaded {
    std::future<std::string> image;
    std::unique_ptr<Library> library;
    std::unique_ptr<Function> function;
  };

  Forecast forecast(std::size_t plan, const State& state, std::int64_t every) const;
  Blocks blocks_for(std::size_t plan, std::span<Member* const> members) const;
  Function& function(std::size_t plan);
  Memory& at_least(std::unique_ptr<Memory>& memory, std::size_t words);

  const Module& module_;
  std::shared_ptr<Device> device_;
  ImageSource images_;
  std::vector<Loaded> loaded_;  // By plan.
  double compile_seconds_ = 0;
  std::unique_ptr<Memory> records_, rows_, scratch_;
};

}  // namespace gcac
