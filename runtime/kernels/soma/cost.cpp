#include "runtime/kernels/soma/cost.hpp"

#include "runtime/support/embedded.hpp"
#include "runtime/support/format.hpp"

namespace gcac {
std::span<const EmbeddedFile> soma_files();
}

namespace gcac::soma {

std::optional<Cost> test_function(std::string_view name, int dimensions) {
  constexpr std::pair<std::string_view, float> reaches[] = {
      {"dejong", 5.12f}, {"schwefel", 500}, {"griewank", 600}};
  constexpr std::string_view wrapper = R"(#include "runtime/kernels/soma/test_functions.hpp"
template <class Argument>
GCAC_INLINE float cost(const Argument& x) {{
  return gcac::soma::{}(x);
}}
)";
  for (const auto& [known, reach] : reaches)
    if (name == known) return Cost{formatted(wrapper, name), dimensions, {-reach, reach}};
  return std::nullopt;
}

std::string kernel_source(const Cost& cost) {
  constexpr std::string_view frame = R"(namespace gcac::soma {{
constexpr int dimensions = {};
}}
{}
#include "runtime/kernels/soma/migration.cu"
)";
  return with_includes(formatted(frame, cost.dimensions, cost.source), soma_files());
}

}  // namespace gcac::soma
