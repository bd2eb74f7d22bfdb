#include "runtime/simulation/runnable.hpp"

#include <map>
#include <mutex>

#include "runtime/engine/batch_kernel.hpp"
#include "runtime/engine/shared_device.hpp"
#include "runtime/plane/plane_engine.hpp"

namespace gcac::run {
namespace {

ImageSource remembered(ImageSource images) {
  struct Known {
    std::mutex mutex;
    std::map<std::size_t, std::string> images;
  };
  return [known = std::make_shared<Known>(), images = std::move(images)](std::size_t plan) {
    const std::scoped_lock lock(known->mutex);
    if (!known->images.contains(plan)) known->images.emplace(plan, images(plan));
    return known->images[plan];
  };
}

}  // namespace

Runnable on_own_grids(Runnable bounded) {
  if (!bounded.program->plane) return bounded;
  const auto declared = std::make_shared<const Program>(plane::as_declared(*bounded.program));
  return {.program = declared,
          .make_engine =
              [declared, bounded](const State& state) {
                return plane::make_engine(*declared, *bounded.program, bounded.make_engine, state);
              },
          .concurrent = bounded.concurrent};
}

Runnable compiled(const std::shared_ptr<const Module>& module, const std::shared_ptr<Device>& device,
                  const ImageSource& images, ImageSource batch_images,
                  const std::shared_ptr<const VariantSource>& variants) {
  const auto engines_on = [&](const std::shared_ptr<Device>& on) -> EngineFactory {
    return [module, on, variants, source = remembered(images)](const State& state) {
      return make_engine(*module, on, source, state, nullptr, {}, variants);
    };
  };
  return on_own_grids({.program = {module, &module->program},
                       .make_engine = engines_on(device),
                       .make_slab_engine =
                           [module, device, images](const State& state, Split& split) {
                             return make_engine(*module, device, images, state, &split);
                           },
                       .make_one_of_many = engines_on(shared_by_runs(device)),
                       .batch_kernel = module->plans[0].batch ? std::make_shared<BatchKernel>(
                                                                    *module, device, std::move(batch_images))
                                                              : nullptr,
                       .concurrent = module->target == Target::Cpu});
}

}  // namespace gcac::run
