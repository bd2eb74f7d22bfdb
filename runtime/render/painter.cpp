#include "runtime/render/painter.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/plane/plane_engine.hpp"
#include "runtime/render/plane_sampler.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/window.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

// In cells, around the pattern in a still picture.
constexpr std::int64_t still_margin = 2;

}  // namespace

Subject find_subject(const Program& program, const std::string& name) {
  for (const View& view : program.views)
    if (name.empty() || name == view.name) return {&view, view.color};
  return {nullptr, find_field(program, name)};
}

Painter::Painter(const Program& program, const State& state, Subject subject, const PictureOptions& options,
                 PixelSize bounds, Kind kind)
    : subject_(subject),
      options_(options),
      kind_(kind),
      coloring_(coloring_of(program, subject)),
      extents_(extents_of(program, state, subject)),
      endless_(program.plane ? program.grids[0].endless : std::array<bool, 3>()),
      draws_history_(subject.view == nullptr && program[program[subject.field].grid].rank == 1),
      follows_pattern_(can_follow(program, state, subject)),
      camera_(draws_history_ ? 1 : options.zoom.value_or(PictureOptions::fitted_zoom)) {
  if (program[program[subject.field].grid].rank < 3) options_.slice = 0;
  if (options_.slice >= extents_[2] && !endless_[2])
    throw call_error("--slice takes a z from 0 to {}, not {}", extents_[2] - 1, *options_.slice);
  if (coloring_ == Coloring::Palette && options.range) coloring_ = Coloring::Scale;
  resize(bounds);
}

void Painter::resize(PixelSize bounds) {
  // An endless line's window says nothing of how wide its pattern gets.
  const plane::Box box = follows_pattern_ ? plane::Box() : plane::Box{{}, extents_};
  const Viewport grid = Viewport::around(box, bounds, options_.zoom.value_or(1));
  if (grid.shrink != grid_.shrink) rows_.clear();
  bounds_ = bounds;
  grid_ = grid;
  if (is_held_)
    hold(filling(viewport_, bounds));
  else if (!follows_pattern_)
    viewport_ = grid;
}

void Painter::hold(const Viewport& viewport) {
  if (draws_history_) return;
  is_held_ = true;
  viewport_ = follows_pattern_ ? viewport : confined(viewport, extents_);
}

void Painter::fit() {
  is_held_ = false;
  camera_.reset();
  resize(bounds_);
}

Raster Painter::sample_grid(Simulation& simulation) const {
  if (subject_.view != nullptr)
    warn_of_cells_outside(simulation, formatted("the view '{}'", subject_.view->name));
  return sample_slice(simulation, subject_, coloring_, slice(), viewport_);
}

Viewport Painter::viewport_for(plane::Box visible, PixelSize bounds, std::int64_t most_zoom) {
  const std::int64_t margin = kind_ == Kind::Still ? still_margin : 0;
  for (const int axis : {0, 1}) {
    visible.low[axis] = endless_[axis] ? visible.low[axis] - margin : 0;
    visible.high[axis] = endless_[axis] ? visible.high[axis] + margin : extents_[axis];
  }
  return kind_ == Kind::Still ? Viewport::around(visible, bounds, most_zoom)
                              : camera_.follow(visible, bounds);
}

Painter::Line Painter::sample_endless(Simulation& simulation) {
  CellShader shader(simulation.program(), simulation.state(), subject_, coloring_);
  PlaneSampler sampler(*plane::world_of(simulation.engine()), shader);
  const plane::Box visible = sampler.visible_box();
  background_ = sampler.background();
  if (!draws_history_ && !is_held_) viewport_ = viewport_for(visible, bounds_, options_.zoom.value_or(1));
  const Viewport shown = draws_history_ ? Viewport::around(visible, bounds_, 1) : viewport_;
  return {sampler.sample(shown, slice()), visible, shown.shrink};
}

std::int64_t Painter::look(Simulation& simulation) {
  // A view that cannot be drawn is found now, and not after the run.
  if (subject_.view != nullptr && !follows_pattern_) simulation.prepare(*subject_.view);
  if (!draws_history_) return never;
  const std::int64_t generation = simulation.state().generation;
  rows_.push_back(follows_pattern_ ? sample_endless(simulation) : Line{sample_grid(simulation)});
  while (kind_ == Kind::Frames && std::ssize(rows_) > most_rows()) rows_.pop_front();
  if (std::ssize(rows_) <= most_rows()) return generation + stride_;

  // Keeps every other row. The newest goes too if its place is odd, and then the next is due sooner.
  const std::int64_t last_kept = generation - (rows_.size() % 2 == 0 ? stride_ : 0);
  for (std::size_t n = 2; n < rows_.size(); n += 2) rows_[n / 2] = std::move(rows_[n]);
  rows_.resize((rows_.size() + 1) / 2);
  stride_ *= 2;
  return last_kept + stride_;
}

Raster Painter::diagram() const {
  Raster raster = {grid_.samples[0]};
  for (const Line& row : rows_)
    raster.samples.insert(raster.samples.end(), row.raster.samples.begin(), row.raster.samples.end());
  return raster;
}

// Each row was sampled around its own cells, since the width of later ones was not known.
Raster Painter::endless_diagram() {
  plane::Box visible;
  for (const Line& row : rows_) visible = visible.joined(row.box);
  viewport_ = viewport_for(visible, {(bounds_.width - 1) / grid_.zoom + 1, 1}, 1);
  viewport_.zoom = grid_.zoom;
  Raster raster = {viewport_.samples[0], std::vector(viewport_.samples[0] * rows_.size(), background_)};
  for (std::size_t y = 0; y < rows_.size(); ++y)
    for (std::int64_t cell = rows_[y].box.low[0]; const double sample : rows_[y].raster.samples) {
      if (!is_same_sample(sample, background_))
        raster.samples.at(y * raster.width + viewport_.sample_at(0, cell)) = sample;
      cell += rows_[y].shrink;
    }
  return raster;
}

io::Picture Painter::paint(Simulation& simulation) {
  Raster raster;
  if (draws_history_)
    raster = follows_pattern_ ? endless_diagram() : diagram();
  else
    raster = follows_pattern_ ? sample_endless(simulation).raster : sample_grid(simulation);
  if (draws_history_ && kind_ == Kind::Frames) raster.samples.resize(raster.width * most_rows(), NAN);
  if (coloring_ == Coloring::Scale) widen(seen_, raster);
  return colored(raster, coloring_, options_.range.value_or(seen_.value_or(Interval())), viewport_.zoom,
                 bounds_);
}

io::Picture still_picture(Simulation& simulation, Subject subject, const PictureOptions& options) {
  const std::int64_t side = options.longest_side.value_or(PictureOptions::default_side);
  Painter painter(simulation.program(), simulation.state(), subject, options, {side, side},
                  Painter::Kind::Still);
  if (painter.draws_history()) painter.look(simulation);
  return painter.paint(simulation);
}

}  // namespace gcac::run
