#pragma once

#include "runtime/arrays/conversion.hpp"
#include "runtime/engine/compiled_engine.hpp"
#include "runtime/simulation/memory_array.hpp"
#include "runtime/support/embedded.hpp"

namespace gcac {
std::span<const EmbeddedFile> conversion_files();
}

namespace gcac::run {

std::string conversion_source();

// Moves whole fields between a plan's layouts and arrays on the same GPU. The arrays have the fields' shapes.
class GpuConverter {
 public:
  // Both must outlive it.
  GpuConverter(const Program& program, Device& gpu);

  // These two return when the work is done. The store must accept the samples that check() gave.
  void export_cells(FieldId field, const FieldStore& store, const MemoryArray& array);
  void import_cells(FieldId field, FieldStore& store, const MemoryArray& array);

  // Refuses a value that the field cannot hold. Returns a few cells that a guard accepts only if it would
  // all.
  std::vector<std::byte> check(FieldId field, const FieldStore& store, const MemoryArray& array,
                               const std::string& name);

  bool holds(const Timer& timer, Workspace& workspace);

 private:
  void launch_for_each_element(Function& kernel, FieldId field, const FieldStore& store,
                               const MemoryArray& array);

  const Program& program_;
  Device& gpu_;
  std::unique_ptr<Library> library_;
  std::unique_ptr<Function> export_, survey_, import_, test_timer_;
  std::unique_ptr<Memory> results_;
};

}  // namespace gcac::run
