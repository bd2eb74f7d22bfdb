#pragma once

#include "runtime/engine/compiled_engine.hpp"
#include "tools/gcac/runner/execute.hpp"

namespace gcac::run {

// A module on a device, whether it was compiled just now or came inside a standalone executable.
Runnable compiled(const std::shared_ptr<const Module>& module, const std::shared_ptr<Device>& device,
                  const ImageSource& images, ImageSource batch_images);

}  // namespace gcac::run
