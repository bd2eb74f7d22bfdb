#pragma once

#include "runtime/engine/compiled_engine.hpp"
#include "runtime/mpi/split_engine.hpp"

namespace gcac {
class BatchKernel;
}

namespace gcac::run {

// A program, and the back end that was chosen for it.
struct Runnable {
  std::shared_ptr<const Program> program;
  // Called once for each run, by one thread at a time. It should compile only once.
  EngineFactory make_engine;
  // The same for one process of several, if the back end can do that.
  mpi::SlabEngineFactory make_slab_engine;
  // Takes the place of make_engine in a sweep, if there is one.
  EngineFactory make_one_of_many;
  // Can take the steps of those engines' small runs together. It may be null.
  std::shared_ptr<BatchKernel> batch_kernel;
  // Whether several of its engines may work at once, each in an OpenMP thread.
  bool concurrent = false;
  double compile_seconds = 0;  // So far. The engines report their own.
};

// The same, unless its program was made for the tiles of an endless plane. Then it runs that plane.
Runnable on_own_grids(Runnable bounded);

// A module on a device, whether it was compiled just now or came inside a standalone executable.
Runnable compiled(const std::shared_ptr<const Module>& module, const std::shared_ptr<Device>& device,
                  const ImageSource& images, ImageSource batch_images,
                  const std::shared_ptr<const VariantSource>& variants = nullptr);

}  // namespace gcac::run
