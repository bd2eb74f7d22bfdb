#pragma once

#include "runtime/patterns/writer.hpp"

namespace gcac::patterns {

// Shrinks the heading to the smallest box around the live cells, and returns them from its corner. Along an
// axis that wraps the box may go on past the edge, so that a ship which is crossing there stays whole.
RunSource cropped(const RunSource& source, std::array<bool, 2> wraps, Heading& heading);

}  // namespace gcac::patterns
