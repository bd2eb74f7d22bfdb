#include "runtime/engine/backend.hpp"

#include "runtime/cuda/device.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac {

bool takes_gpu(const BackendOptions& options, const std::function<void()>& prepare) {
  const bool is_auto = options.backend == "auto";
  if (is_auto ? !cuda::seems_to_have_gpu() : options.backend != "cuda") return false;
  try {
    prepare();
    return true;
  } catch (const Error& error) {
    if (!is_auto || error.status() != Status::Machine) throw;
    const std::string line = "running on the CPU, since " + error.reason();
    if (caller().count(line) == 1) warn(line);
    return false;
  }
}

}  // namespace gcac
