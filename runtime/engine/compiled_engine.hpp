#pragma once

#include <functional>
#include <memory>

#include "runtime/core/engine.hpp"
#include "runtime/engine/field_store.hpp"
#include "runtime/engine/idle_tiles.hpp"
#include "runtime/engine/rescheduling.hpp"
#include "runtime/engine/split.hpp"

namespace gcac {

// Gives the machine code of one of the module's plans: compiled just in time, or carried along.
using ImageSource = std::function<std::string(std::size_t plan)>;

// Runs a module's kernels on a device. With a split, it reads only its own slabs' cells, and only
// the first process learns the results of folds. The module and the split must outlive the engine.
std::unique_ptr<Engine> make_engine(const Module& module, std::shared_ptr<Device> device, ImageSource images,
                                    const State& state, Split* split = nullptr,
                                    std::optional<IdlePolicy> policy = {},
                                    std::shared_ptr<const VariantSource> variants = nullptr);

// Null for any other engine.
Rescheduling* rescheduling_of(Engine& engine);

// Where such an engine has its cells, with no work left waiting. It returns to the module's own plan.
struct Grids {
  std::size_t plan;
  Workspace& workspace;
};
Grids grids_of(Engine& engine);

// For those who move such an engine's cells without the host. A store lasts until the engine is next used.
class DeviceFields {
 public:
  using TimerCheck = std::function<bool(const Timer&, Workspace&)>;

  virtual Device& device() = 0;
  // With no work left waiting.
  virtual FieldStore& store(FieldId field) = 0;
  // The same, in a plan that could hold these cells from `first` on. The field then counts as written.
  virtual FieldStore& admit(FieldId field, std::int64_t first, std::span<const std::byte> cells) = 0;
  // In place of the check on the host.
  virtual void check_timers_by(TimerCheck check) = 0;

 protected:
  ~DeviceFields() = default;
};
// Null for any other engine.
DeviceFields* device_fields(Engine& engine);

}  // namespace gcac
