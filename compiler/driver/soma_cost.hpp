#pragma once

#include "compiler/driver/program_source.hpp"
#include "runtime/kernels/soma/cost.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac {

// A test function by its name, or a .rule source's `function cost(x: f32[dimensions]): f32`.
soma::Cost load_cost(const CompileOptions& source, int dimensions, std::optional<soma::Bounds> bounds,
                     const std::vector<run::Assignment>& parameters);

}  // namespace gcac
