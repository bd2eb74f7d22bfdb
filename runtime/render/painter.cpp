#include "runtime/render/painter.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/simulation/fields.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {

Subject find_subject(const Program& program, const std::string& name) {
  for (const View& view : program.views)
    if (name.empty() || name == view.name) return {&view, view.color};
  return {nullptr, find_field(program, name)};
}

Painter::Painter(const Program& program, const State& state, Subject subject, const PictureOptions& options,
                 PixelSize bounds, History history)
    : subject_(subject),
      options_(options),
      history_(history),
      coloring_(subject.view != nullptr ? Coloring::Direct : coloring_of(program[subject.field])),
      extents_(state.extents(program[program[subject.field].grid])),
      draws_history_(subject.view == nullptr && program[program[subject.field].grid].rank == 1) {
  if (program[program[subject.field].grid].rank < 3) options_.slice = 0;
  if (options_.slice >= extents_[2])
    throw call_error("--slice takes a z from 0 to {}, not {}", extents_[2] - 1, *options_.slice);
  if (coloring_ == Coloring::Palette && options.range) coloring_ = Coloring::Scale;
  resize(bounds);
}

void Painter::resize(PixelSize bounds) {
  const std::int64_t width = std::clamp<std::int64_t>(extents_[0], 1, max_extent);
  const std::int64_t height = std::clamp<std::int64_t>(extents_[1], 1, max_extent);
  const std::int64_t shrink = std::max((width - 1) / bounds.width, (height - 1) / bounds.height) + 1;
  if (shrink != shrink_) rows_.clear();
  bounds_ = bounds;
  shrink_ = shrink;
  zoom_ = std::clamp<std::int64_t>(std::min(bounds.width / width, bounds.height / height), 1, options_.zoom);
}

Raster Painter::sample(Simulation& simulation) const {
  if (subject_.view != nullptr) simulation.render(*subject_.view);
  return sample_plane(simulation, subject_.field, coloring_, options_.slice.value_or(extents_[2] / 2),
                      shrink_);
}

std::int64_t Painter::look(Simulation& simulation) {
  // A view that cannot be drawn is found now, and not after the run.
  if (subject_.view != nullptr) simulation.render(*subject_.view);
  if (!draws_history_) return never;
  const std::int64_t generation = simulation.state().generation;
  rows_.push_back(sample(simulation));
  while (history_ == History::Latest && std::ssize(rows_) > most_rows()) rows_.pop_front();
  if (std::ssize(rows_) <= most_rows()) return generation + stride_;

  // Keeps every other row. The newest goes too if its place is odd, and then the next is due sooner.
  const std::int64_t last_kept = generation - (rows_.size() % 2 == 0 ? stride_ : 0);
  for (std::size_t n = 2; n < rows_.size(); n += 2) rows_[n / 2] = std::move(rows_[n]);
  rows_.resize((rows_.size() + 1) / 2);
  stride_ *= 2;
  return last_kept + stride_;
}

Raster Painter::diagram() const {
  Raster raster = {(extents_[0] + shrink_ - 1) / shrink_};
  for (const Raster& row : rows_)
    raster.samples.insert(raster.samples.end(), row.samples.begin(), row.samples.end());
  if (history_ == History::Latest) raster.samples.resize(raster.width * most_rows(), NAN);
  return raster;
}

io::Picture Painter::paint(Simulation& simulation) {
  const Raster raster = draws_history_ ? diagram() : sample(simulation);
  if (coloring_ == Coloring::Scale) widen(seen_, raster);
  return colored(raster, coloring_, options_.range.value_or(seen_.value_or(Interval())), zoom_);
}

}  // namespace gcac::run
