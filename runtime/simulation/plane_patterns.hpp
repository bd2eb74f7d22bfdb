#pragma once

// Golly's patterns to and from one field of an endless plane, in time that follows their live cells.

#include "runtime/patterns/writer.hpp"
#include "runtime/plane/world.hpp"

namespace gcac::run {

class PlaneField {
 public:
  // A scalar field in one or two dimensions.
  PlaneField(const Program& program, plane::World& world, FieldId field);

  // With the pattern's (0, 0) at `offset`.
  void load(const patterns::Pattern& pattern, patterns::Point offset);

  // From the corner of `box`, which has all the live cells.
  void visit_runs(const plane::Box& box, const patterns::RunVisitor& visitor);
  // Both axes must be endless.
  patterns::TreeSource as_tree();

 private:
  plane::Canvas canvas_of(const plane::Box& box, std::vector<std::byte>& cells) const;
  std::vector<std::uint8_t> states_of(plane::Node tile);
  void load_runs(const patterns::Pattern& pattern, patterns::Point offset);

  const Program& program_;
  plane::World& world_;
  FieldId field_;
  const ScalarType& type_;
};

// Refuses a value that is no state of a pattern.
void convert_to_states(const Program& program, FieldId field, std::span<const std::byte> cells,
                       std::span<std::uint8_t> states);
void convert_from_states(const ScalarType& type, std::span<const std::uint8_t> states,
                         std::vector<std::byte>& cells);

// Those of a row of states that begins at (x, y).
void visit_runs_in(std::span<const std::uint8_t> row, std::int64_t x, std::int64_t y,
                   const patterns::RunVisitor& visitor);

}  // namespace gcac::run
