#pragma once

#include <functional>
#include <memory>

#include "runtime/core/engine.hpp"
#include "runtime/engine/split.hpp"

namespace gcac {

// Gives the machine code of one of the module's plans: compiled just in time, or carried along.
using ImageSource = std::function<std::string(std::size_t plan)>;

// Runs a module's kernels on a device. With a split, it reads only its own slabs' cells, and only
// the first process learns the results of folds. The module and the split must outlive the engine.
std::unique_ptr<Engine> make_engine(const Module& module, std::shared_ptr<Device> device, ImageSource images,
                                    const State& state, Split* split = nullptr);

// Where such an engine has its cells, with no work left waiting.
struct Grids {
  std::size_t plan;
  Workspace& workspace;
};
Grids grids_of(Engine& engine);

}  // namespace gcac
