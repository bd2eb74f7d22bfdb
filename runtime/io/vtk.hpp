#pragma once

#include "runtime/io/array.hpp"

namespace gcac::io {

struct NamedLayout {
  std::string name;  // Of letters, digits, '_' and '.'.
  Layout layout;
};

// VTK image data (.vti), for ParaView. The first `rank` axes of each array are those of space, which all
// share, with x last; any others are components. The first array is the active one. Their elements are
// written one array after another, and no write spans two.
std::unique_ptr<ArrayWriter> create_vtk(const std::string& path, const std::vector<NamedLayout>& arrays,
                                        int rank);

}  // namespace gcac::io
