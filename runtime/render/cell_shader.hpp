#pragma once

#include <string_view>
#include <unordered_map>

#include "runtime/render/raster.hpp"

namespace gcac::run {

// Whether a picture can show the subject anywhere on an endless plane. A view must have a pixel for each
// cell of the window, whose colour follows from that cell alone.
bool can_follow(const Program& program, const State& state, const Subject& subject);

// The sample for a cell of an endless plane, in one generation. The subject must be one that can_follow().
class CellShader : private Environment {
 public:
  CellShader(const Program& program, State state, const Subject& subject, Coloring coloring);

  // The cell is as plane::TileReader gives it.
  double sample_of(std::string_view cell);

 private:
  double sample_of_field() const;
  Bits element_of(FieldId field, std::int64_t element) const;
  Bits perform(const Instruction& instruction, std::span<const Bits> operands) override;

  const Program& program_;
  State state_;
  Subject subject_;
  Coloring coloring_;
  std::optional<Machine> view_;
  std::vector<std::size_t> offsets_;  // In a cell, by field.
  std::string cell_;
  Bits color_ = 0;
  std::unordered_map<std::string, double> known_;
};

}  // namespace gcac::run
