#pragma once

#include "runtime/arrays/gpu_converter.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/cuda/device.hpp"

namespace gcac::run {

// A field that is out of the simulation's hands.
struct Loan {
  FieldId field;
  MemoryArray array;
  bool is_in_place = false;  // The array is the field's own memory.
};

// A simulation's fields as whole arrays in memory, with the layouts of layout_of().
class FieldArrays {
 public:
  // The simulation must outlive it, and take no step after it.
  explicit FieldArrays(Simulation& simulation);

  std::optional<int> gpu() const { return gpu_ ? std::optional(gpu_->ordinal()) : std::nullopt; }

  MemoryArray copy_to_host(FieldId field);
  // On the simulation's GPU, or without one on the host.
  MemoryArray copy_on_device(FieldId field);

  // From the host or the simulation's GPU, of any element type. One that is refused changes nothing.
  void write(FieldId field, const MemoryArray& array);

  // The field's own memory, where that is an array which no value can spoil, and is dense or need not be.
  // Else a copy on the device. The simulation must be left alone until the loan is back.
  Loan lend(FieldId field, bool allows_strides);
  // A loan in place that others still hold gets a successor, so that they keep it and cannot reach the run.
  void secure(const Loan& loan);
  // After that: takes the changes, and checks them as write() does.
  void take_back(const Loan& loan);

 private:
  std::optional<MemoryArray> in_place(FieldId field, bool allows_strides);
  GpuConverter& converter();
  std::string name_for(FieldId field) const;

  Simulation& simulation_;
  const Program& program_;
  DeviceFields* fields_;  // Null in the interpreter, and on an endless plane.
  std::optional<cuda::Device> gpu_;
  std::unique_ptr<GpuConverter> converter_;
};

}  // namespace gcac::run
