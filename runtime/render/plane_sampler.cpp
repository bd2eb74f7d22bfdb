#include "runtime/render/plane_sampler.hpp"

namespace gcac::run {

PlaneSampler::PlaneSampler(plane::World& world, CellShader& shader)
    : world_(world),
      shader_(shader),
      tiles_(world.tree),
      background_(shader.sample_of(tiles_.blank_cell())) {}

void PlaneSampler::visit_visible(plane::Node leaf,
                                 const std::function<void(const Coordinates&, double)>& take) {
  tiles_.visit(leaf, [&](const Coordinates& place, std::string_view cell) {
    if (const double sample = shader_.sample_of(cell); !is_same_sample(sample, background_))
      take(place, sample);
  });
}

const PlaneSampler::Outline& PlaneSampler::outline_of(plane::Node node, int level) {
  if (const auto found = outlines_.find(node); found != outlines_.end()) return found->second;
  Outline outline;
  const auto add = [&](const plane::Box& box, double sample) {
    if (outline.box.empty()) outline.sample = sample;
    outline.box = outline.box.joined(box);
  };
  if (level == 0)
    visit_visible(node, [&](const Coordinates& at, double sample) {
      add(plane::Box::at(at, {1, 1, 1}), sample);
    });
  for (int child = 0; level > 0 && child < world_.tree.arity(); ++child) {
    const Outline& part = outline_of(world_.tree.children(node)[child], level - 1);
    add(part.box.moved(world_.tree.corner_of(child, level, {})), part.sample);
  }
  return outlines_[node] = outline;
}

plane::Box PlaneSampler::visible_box() {
  const plane::Box& box = outline_of(world_.root, world_.level).box;
  return box.empty() ? plane::Box() : box.moved(world_.corner);
}

Raster PlaneSampler::sample(const Viewport& viewport, std::int64_t z) {
  viewport_ = viewport;
  z_ = z;
  raster_ = {viewport.samples[0], std::vector(viewport.samples[0] * viewport.samples[1], background_)};
  draw(world_.root, world_.level, world_.corner);
  return std::move(raster_);
}

double* PlaneSampler::free_sample(std::int64_t x, std::int64_t y) {
  if (x < 0 || y < 0 || x >= viewport_.samples[0] || y >= viewport_.samples[1]) return nullptr;
  double& sample = raster_.samples[y * raster_.width + x];
  return is_same_sample(sample, background_) ? &sample : nullptr;
}

void PlaneSampler::draw(plane::Node node, int level, const Coordinates& corner) {
  const Outline& outline = outline_of(node, level);
  const plane::Box box = outline.box.moved(corner);
  if (box.empty() || z_ < box.low[2] || z_ >= box.high[2]) return;
  const std::int64_t left = viewport_.sample_at(0, box.low[0]),
                     right = viewport_.sample_at(0, box.high[0] - 1);
  const std::int64_t top = viewport_.sample_at(1, box.low[1]),
                     bottom = viewport_.sample_at(1, box.high[1] - 1);
  // Without this, a square on the border of two pixels would be followed down to every tile along it.
  bool has_work = false;
  for (std::int64_t y = top; y <= bottom && !has_work; ++y)
    for (std::int64_t x = left; x <= right && !has_work; ++x) has_work = free_sample(x, y) != nullptr;
  if (!has_work) return;
  if (left == right && top == bottom && box.length(2) == 1) {
    raster_.samples[top * raster_.width + left] = outline.sample;
  } else if (level == 0) {
    visit_visible(node, [&](const Coordinates& at, double sample) {
      double* const pixel =
          free_sample(viewport_.sample_at(0, corner[0] + at[0]), viewport_.sample_at(1, corner[1] + at[1]));
      if (pixel != nullptr && corner[2] + at[2] == z_) *pixel = sample;
    });
  } else {
    for (int child = 0; child < world_.tree.arity(); ++child)
      draw(world_.tree.children(node)[child], level - 1, world_.tree.corner_of(child, level, corner));
  }
}

}  // namespace gcac::run
