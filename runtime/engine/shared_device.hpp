#pragma once

#include "runtime/engine/device.hpp"

namespace gcac {

// The same device, for many runs of one program, perhaps in several threads. It loads an image only once. A
// GPU's driver is slow to allocate, so there it also cuts small buffers out of large ones.
std::shared_ptr<Device> shared_by_runs(std::shared_ptr<Device> device);

}  // namespace gcac
