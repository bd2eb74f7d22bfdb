#include "compiler/driver/soma_cost.hpp"

#include "compiler/codegen/function.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac {

soma::Cost load_cost(const CompileOptions& source, int dimensions, std::optional<soma::Bounds> bounds,
                     const std::vector<run::Assignment>& parameters) {
  if (source.text || extension_of(source.file) == ".rule") {
    if (!bounds) throw call_error("a cost from a file needs --bounds LOW:HIGH");
    const sema::LoneFunction function = sema::analyze_function(
        source_of(source), "cost", {{"dimensions", dimensions}}, formatted("f32[{}]", dimensions), "f32");
    return {codegen::function_source(function.unit, function.argument, "cost",
                                     run::parse_settings(function.unit.program, parameters)),
            dimensions, *bounds};
  }
  std::optional<soma::Cost> cost = soma::test_function(lower_case(source.file), dimensions);
  if (!cost)
    throw call_error("the cost must be dejong, schwefel, griewank or a .rule file, not {}", source.file);
  if (!parameters.empty()) throw call_error("{} has no parameters", source.file);
  cost->bounds = bounds.value_or(cost->bounds);
  return *cost;
}

}  // namespace gcac
