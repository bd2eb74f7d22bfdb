#pragma once

#include <optional>

#include "runtime/engine/field_store.hpp"
#include "runtime/prelude/samples.hpp"
#include "runtime/support/pacer.hpp"

namespace gcac {

// Takes a picture's samples where the cells are, so that only the samples reach the host.
class Sampler {
 public:
  // Both must outlive it. A CPU has no kernel.
  Sampler(Device& device, Function* kernel) : device_(device), kernel_(kernel) {}

  // As Engine::sample.
  void sample(const FieldStore& field, prelude::Sampling sampling, std::span<double> samples);

 private:
  void launch(const prelude::Sampling& whole, std::int64_t first_row, std::int64_t last_row);

  Device& device_;
  Function* kernel_;
  std::unique_ptr<Memory> samples_;
  std::optional<Pacer> pacer_;
};

}  // namespace gcac
