#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace gcac {

using JsonValue = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>,
                               std::vector<double>, std::vector<std::string>>;
// Keys keep their order: {{"backend", "cpu"}, {"run_seconds", 0.5}}.
using JsonObject = std::vector<std::pair<std::string, JsonValue>>;

// Indented, and ending in a newline. A real that is not finite becomes null.
std::string json_text(const JsonObject& object);

}  // namespace gcac
