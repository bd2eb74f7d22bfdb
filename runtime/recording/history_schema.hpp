#pragma once

// How a run is laid out in a NetCDF file.

#include "runtime/core/simulation.hpp"
#include "runtime/io/netcdf_writer.hpp"

namespace gcac::run {

// Its variables are these fields, then the observations, then the parameters.
io::NetcdfSchema history_schema(const Program& program, const State& state,
                                const std::vector<FieldId>& fields);

// As in the CSV, a truth is a number.
ScalarType observed_type(const Observable& observable);

}  // namespace gcac::run
