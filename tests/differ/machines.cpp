#include "tests/differ/machines.hpp"

#include "runtime/jit/compile.hpp"

namespace gcac::differential {

const char* backend_name(Target target) { return target == Target::Cuda ? "cuda" : "cpu"; }

std::shared_ptr<Device> device_for(Target target, int threads) {
  if (target == Target::Cpu) return open_cpu(threads);
  static const std::shared_ptr<Device> gpu = open_gpu(0);
  return gpu;
}

std::string machine_code(std::string source, Target target, const Settings& settings) {
  if (settings.tamper) settings.tamper(source);
  if (target == Target::Cuda) return jit::compile_cuda(source, device_for(target, 0)->sm()).image;
  std::vector<std::string> options;
  if (settings.sanitizes) options = {"-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-lubsan"};
  return jit::compile_cpp(source, "native", options);
}

}  // namespace gcac::differential
