#pragma once

#include "runtime/plane/tile_reader.hpp"
#include "runtime/plane/world.hpp"
#include "runtime/render/cell_shader.hpp"

namespace gcac::run {

// Draws one generation of an endless plane, in time that follows the pixels and the tree's distinct squares.
// A cell is visible if its sample is not the background's, and a pixel that has any shows one of them.
class PlaneSampler {
 public:
  // The world must not change while this lives.
  PlaneSampler(plane::World& world, CellShader& shader);

  double background() const { return background_; }
  plane::Box visible_box();
  Raster sample(const Viewport& viewport, std::int64_t z);

 private:
  // The visible cells of a square: their box from its corner, and the sample of one.
  struct Outline {
    plane::Box box;
    double sample = 0;
  };

  void visit_visible(plane::Node leaf, const std::function<void(const Coordinates&, double sample)>& take);
  const Outline& outline_of(plane::Node node, int level);
  void draw(plane::Node node, int level, const Coordinates& corner);
  // Null if it lies outside the picture, or shows a cell already.
  double* free_sample(std::int64_t x, std::int64_t y);

  plane::World& world_;
  CellShader& shader_;
  plane::TileReader tiles_;
  double background_;
  std::unordered_map<plane::Node, Outline> outlines_ = {{plane::blank, {}}};
  // Of the picture in hand.
  Viewport viewport_;
  std::int64_t z_ = 0;
  Raster raster_;
};

}  // namespace gcac::run
