#pragma once

#include "runtime/engine/compiled_engine.hpp"
#include "runtime/run/run.hpp"

namespace gcac::run {

// A module on a device, whether it was compiled just now or came inside a standalone executable.
inline Runnable compiled(const std::shared_ptr<const Module>& module, const std::shared_ptr<Device>& device,
                         const ImageSource& images) {
  return {.program = {module, &module->program},
          .make_engine = [module, device,
                          images](const State& state) { return make_engine(*module, device, images, state); },
          .make_slab_engine =
              [module, device, images](const State& state, Split& split) {
                return make_engine(*module, device, images, state, &split);
              },
          .concurrent = module->target == Target::Cpu};
}

}  // namespace gcac::run
