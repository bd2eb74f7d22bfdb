#include "tools/gcac/backends.hpp"

#include "compiler/interp/interpreter.hpp"
#include "runtime/support/error.hpp"

namespace gcac {

run::Runnable make_runnable(ir::Unit unit, const CompileOptions& /*compile*/, const BackendOptions& backend,
                            bool checks) {
  if (backend.backend != "auto" && backend.backend != "interp")
    throw machine_error("this build has no {} back end", backend.backend);
  const auto shared = std::make_shared<const ir::Unit>(std::move(unit));
  return {.program = {shared, &shared->program},
          .make_engine = [shared, checks](
                             const State& state) { return interp::make_interpreter(*shared, state, checks); },
          .concurrent = !checks};
}

}  // namespace gcac
