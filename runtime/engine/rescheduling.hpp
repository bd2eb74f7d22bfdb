#pragma once

// Other kernels for the same cells, which an engine can take up between steps.

#include <memory>

#include "runtime/engine/module.hpp"
#include "runtime/engine/tuning.hpp"

namespace gcac {

// It has the guard, and so the storage, of one of the module's own plans.
struct Variant {
  Tuning tuning;
  Plan plan;
  std::string image;
};

// The compiler and the cache, for one module on one device. Several threads may call it at once.
class VariantSource {
 public:
  virtual ~VariantSource() = default;

  // That the module itself was made with.
  virtual Tuning start() const = 0;
  // Nothing, if those wishes lead to no plan with the guard of the module's plan of this index.
  virtual std::optional<Plan> plan(std::size_t index, const Tuning& tuning) const = 0;
  virtual std::string image(const Plan& plan) const = 0;

  // What was last remembered under the key, by any run.
  virtual std::optional<std::string> recall(const std::string& key) const = 0;
  virtual void remember(const std::string& key, const std::string& text) const = 0;
};

class Rescheduling {
 public:
  // What the best variant depends on. When that changes, the engine is back at the module's own plan.
  struct Situation {
    std::size_t plan = 0;
    std::vector<Coordinates> extents;

    bool operator==(const Situation&) const = default;
  };

  // Null if the schedule is fixed.
  virtual const std::shared_ptr<const VariantSource>& variants() const = 0;
  virtual const Situation& situation() const = 0;
  virtual const Plan& own_plan() const = 0;
  // Null is the module's own plan. If it throws, nothing has changed.
  virtual void reschedule(const std::shared_ptr<const Variant>& variant) = 0;
  // It rises while idle tiles are left out.
  virtual std::int64_t skipping_launches() const = 0;

 protected:
  ~Rescheduling() = default;
};

}  // namespace gcac
