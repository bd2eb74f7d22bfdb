#include "runtime/support/progress.hpp"

#include <algorithm>

#include "runtime/support/caller.hpp"
#include "runtime/support/format.hpp"

namespace gcac {

Progress::Progress(std::string unit, double total) : unit_(std::move(unit)), total_(total) {}

void Progress::update(double done) {
  show(done);
  end_if_interrupted();
}

void Progress::show(double done) {
  const double elapsed = watch_.seconds();
  if (elapsed < next_drawing_) return;
  next_drawing_ = elapsed + 0.1;
  std::string line = formatted("{:.0f} {}, {:.0f} s", done, unit_, elapsed);
  if (total_ > 0 && done > 0) {
    constexpr int width = 24;
    const double fraction = std::min(done / total_, 1.0);
    line = formatted("[{:<{}}] {:3.0f}%  {:.0f} of {:.0f} {}, {:.0f} s left",
                     std::string(int(fraction * width), '#'), width, 100 * fraction, done, total_, unit_,
                     elapsed / fraction - elapsed);
  }
  caller().show_progress(line);
  drawn_ = true;
}

void Progress::clear() {
  if (drawn_) caller().show_progress("");
  drawn_ = false;
}

}  // namespace gcac
