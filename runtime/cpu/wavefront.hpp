#pragma once

// Several passes over a grid in the time that memory needs for one. Each pass follows a few rows behind the
// one before, so it finds its input in the cache. No cell is computed twice, and no third copy is needed:
// a pass writes a row only when all earlier passes are done with every row within reach of it.

#include <cstddef>
#include <cstdint>
#include <functional>

namespace gcac::cpu {

// A grid as slices of lines, numbered slice by slice. In three dimensions a slice is a plane and a line is a
// row; otherwise a slice is one line. Both axes may wrap.
struct Lines {
  struct Axis {
    std::int64_t length = 1;
    std::int64_t reach = 1;  // A line's work reads no further from it than this, and writes only the line.
  };
  Axis across, along;
  std::int64_t bytes = 1;  // That a pass reads and writes for one line.

  std::int64_t count() const { return across.length * along.length; }
};

class Wavefront {
 public:
  // Does one pass's work on the lines from `first` up to `last`.
  using Work = std::function<void(int pass, std::int64_t first, std::int64_t last)>;

  // Where even the fewest passes overflow a core's own cache, the shared one still saves the trips to memory.
  static constexpr int shallowest = 8, deepest = 16;

  Wavefront(const Lines& lines, int threads, std::int64_t cache_bytes);

  // As many as the cache and the threads have room for.
  int most_passes() const { return most_passes_; }
  // The result is that of one whole pass after another.
  void run(int passes, const Work& work) const;

 private:
  Lines lines_;
  int threads_;
  std::int64_t cache_bytes_;
  int most_passes_;
};

}  // namespace gcac::cpu
