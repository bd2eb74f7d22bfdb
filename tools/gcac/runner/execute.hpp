#pragma once

// All of `gcac run` that follows compiling, and all that a standalone executable does.

#include "runtime/mpi/split_engine.hpp"
#include "tools/gcac/runner/run_options.hpp"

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

// Prints the CSV and the summary, and writes every file. After Ctrl-C it ends in an Error of status 130.
void execute(const Runnable& runnable, const Options& options);

}  // namespace gcac::run
