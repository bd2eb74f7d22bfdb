#pragma once

#include "compiler/driver/program_source.hpp"
#include "runtime/sweep/sweep_options.hpp"

namespace gcac {

constexpr std::string_view density_name = "density";

// Of a translation. It has every parameter that a run can give.
ir::Unit unit_with_density(const ProgramSource& program, const sema::Options& overrides);

// Puts another translation in the place of `unit`, where the run asks for it. One that gives a size, or an
// array that has one, gets a bounded grid. One that gives a density gets a soup with that parameter. One that
// resumes gets the program of its checkpoint.
void choose_translation(ir::Unit& unit, const ProgramSource& program, const sema::Options& overrides,
                        const run::SweepOptions& options);

}  // namespace gcac
