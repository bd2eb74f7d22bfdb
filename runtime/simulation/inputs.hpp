#pragma once

#include "runtime/core/simulation.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

// A file that fills the whole of one field.
class Input {
 public:
  virtual ~Input() = default;

  // The extents that it would like its grid to have, or 0 along an axis where it has no wish. They set the
  // parameters that the user has not.
  virtual Coordinates wanted_extents() const = 0;
  // Refuses a grid that it does not fit.
  virtual void check(const State& state) const = 0;
  virtual void load(Simulation& simulation) = 0;
};

// `settled` has the extents that the file cannot change, and 0 for the others.
std::unique_ptr<Input> open_input(const Program& program, FieldId field, const NamedFile& file,
                                  const Coordinates& settled, const io::TableStyle& style);

}  // namespace gcac::run
