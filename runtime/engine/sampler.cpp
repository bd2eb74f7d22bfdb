#include "runtime/engine/sampler.hpp"

#include <bit>

#include "runtime/cpu/parallel_for.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/progress.hpp"

namespace gcac {
namespace {

// gcac is built for any x86-64, whose baseline cannot count bits.
#ifdef __x86_64__
__attribute__((target_clones("popcnt", "default")))
#endif
void sample_row(const prelude::Sampling& given, int row) {
  // The stores cannot alias a copy.
  const prelude::Sampling sampling = given;
  for (int column = 0; column < sampling.columns; ++column) take_sample(sampling, column, row);
}

}  // namespace

void Sampler::sample(const FieldStore& field, prelude::Sampling sampling, std::span<double> samples) {
  sampling.cells = field.stored_cells();
  if (kernel_ == nullptr) {
    constexpr std::int64_t least_cells_for_threads = 1 << 16;
    sampling.samples = samples.data();
    device_.finish();
    const bool is_small = std::int64_t(sampling.width) * sampling.height < least_cells_for_threads;
    return cpu::parallel_for(is_small ? 1 : device_.processors(), sampling.rows,
                             [&](std::int64_t first, std::int64_t last) {
                               for (std::int64_t row = first; row < last; ++row)
                                 sample_row(sampling, int(row));
                             });
  }
  if (!samples_ || samples_->size() < samples.size_bytes()) {
    samples_.reset();
    samples_ = device_.allocate(samples.size_bytes());
  }
  sampling.samples = reinterpret_cast<double*>(samples_->address());
  if (device_.has_watchdog()) {
    constexpr double least_cells = 1 << 24;
    if (!pacer_)
      pacer_.emplace(least_cells, [this, clock = Stopwatch()] {
        device_.finish();
        return clock.seconds();
      });
    const double cells_a_row = double(sampling.width) * sampling.shrink * double(sampling.elements) /
                               sampling.stride / sampling.stride;
    pacer_->run({0, sampling.rows, 1, cells_a_row},
                [&](std::int64_t first, std::int64_t last) { launch(sampling, first, last); });
  } else {
    launch(sampling, 0, sampling.rows);
  }
  samples_->download(0, std::as_writable_bytes(samples));
}

void Sampler::launch(const prelude::Sampling& whole, std::int64_t first_row, std::int64_t last_row) {
  prelude::Sampling band = whole;
  band.top += first_row * whole.shrink;
  band.height -= int(first_row * whole.shrink);
  band.rows = int(last_row - first_row);
  band.samples += first_row * whole.columns;
  kernel_->launch({{divide_up(std::int64_t(band.columns) * band.rows, prelude::sampling_threads), 1, 1},
                   {prelude::sampling_threads, 1}},
                  std::bit_cast<std::array<std::int64_t, sizeof band / 8>>(band));
}

}  // namespace gcac
