#include "runtime/core/engine.hpp"

#include <algorithm>

#include "runtime/prelude/samples.hpp"

namespace gcac {

prelude::NumberType number_type_of(const ScalarType& type) {
  return {is_real(type.computed()) ? 'f' : type.lowest() < 0 ? 'i' : 'u', type.bytes()};
}

void Engine::sample(FieldId id, const Field& field, std::int64_t row_cells, prelude::Sampling sampling,
                    std::span<double> samples) {
  constexpr std::int64_t block_bytes = 1 << 22;
  const std::int64_t cell_bytes = field.cell_bytes(), row_bytes = sampling.width * cell_bytes;
  const bool are_adjacent = sampling.width == row_cells && sampling.stride == 1;
  const std::int64_t rows_at_once = are_adjacent ? std::max<std::int64_t>(block_bytes / row_bytes, 1) : 1;
  std::vector<std::byte> block(std::min<std::int64_t>(rows_at_once, sampling.height) * row_bytes);
  sampling.cells = {.address = reinterpret_cast<std::int64_t>(block.data()),
                    .cell_bytes = cell_bytes,
                    .row_bytes = row_bytes,
                    .element_bytes = field.type.bytes(),
                    .type = number_type_of(field.type)};
  std::int64_t first_held = 0, last_held = 0;
  for (std::int64_t row = 0; row < sampling.rows; ++row) {
    std::vector<prelude::Mean> means(sampling.columns);
    const std::int64_t end = std::min<std::int64_t>((row + 1) * sampling.shrink, sampling.height);
    for (std::int64_t y = row * sampling.shrink; y < end; y += sampling.stride) {
      if (y >= last_held) {
        std::tie(first_held, last_held) =
            std::pair(y, std::min<std::int64_t>(y + rows_at_once, sampling.height));
        read(id, (sampling.top + y) * row_cells + sampling.left,
             std::span(block).first((last_held - y) * row_bytes));
      }
      for (std::int64_t x = 0; prelude::Mean & mean : means) {
        mean.add(sampling, y - first_held, y - first_held + 1, int(x),
                 int(std::min<std::int64_t>(x + sampling.shrink, sampling.width)));
        x += sampling.shrink;
      }
    }
    std::ranges::transform(means, &samples[row * sampling.columns],
                           [&](const prelude::Mean& mean) { return mean.sample(sampling.coloring); });
  }
}

}  // namespace gcac
