#pragma once

#include "compiler/driver/program_source.hpp"
#include "runtime/engine/device.hpp"
#include "runtime/engine/rescheduling.hpp"

namespace gcac {

// Of the module that these options gave for the unit.
std::shared_ptr<const VariantSource> variants_of(ir::Unit unit, const CompileOptions& options,
                                                 std::shared_ptr<const Module> module, const Device& device);

}  // namespace gcac
