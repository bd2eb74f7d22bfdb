#include "compiler/driver/variants.hpp"

#include <mutex>

#include "compiler/driver/backends.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/jit/cache.hpp"

namespace gcac {
namespace {

class Variants final : public VariantSource {
 public:
  Variants(ir::Unit unit, CompileOptions options, std::shared_ptr<const Module> module, const Device& device)
      : unit_(std::move(unit)),
        options_(std::move(options)),
        module_(std::move(module)),
        sm_(device.sm()),
        card_(formatted("{} {} {}", device.name(), sm_, device.processors())) {}

  Tuning start() const override { return options_.tuning; }

  std::optional<Plan> plan(std::size_t index, const Tuning& tuning) const override {
    CompileOptions options = options_;
    options.tuning = tuning;
    Module other = module_of(unit_, module_->target, options);
    for (Plan& plan : other.plans)
      if (has_same_guard(plan, module_->plans[index])) return std::move(plan);
    return std::nullopt;
  }

  std::string image(const Plan& plan) const override { return image_of(plan.source, module_->target, sm_); }

  std::optional<std::string> recall(const std::string& key) const override {
    return jit::find_cached({"schedule", identity(), key});
  }
  void remember(const std::string& key, const std::string& text) const override {
    jit::store_cached({"schedule", identity(), key}, text);
  }

 private:
  // Of all that the time of a variant depends on. Comments and the numbers of lines are no part of it.
  const std::string& identity() const {
    std::call_once(has_identity_, [&] {
      identity_ = formatted("{} {}\n{}", card_, sm_ > 0 ? "" : cpu::identity(),
                            module_identity(unit_, module_->target, options_));
    });
    return identity_;
  }

  ir::Unit unit_;
  CompileOptions options_;
  std::shared_ptr<const Module> module_;
  int sm_;
  std::string card_;
  mutable std::once_flag has_identity_;
  mutable std::string identity_;
};

}  // namespace

std::shared_ptr<const VariantSource> variants_of(ir::Unit unit, const CompileOptions& options,
                                                 std::shared_ptr<const Module> module, const Device& device) {
  return std::make_shared<const Variants>(std::move(unit), options, std::move(module), device);
}

}  // namespace gcac
