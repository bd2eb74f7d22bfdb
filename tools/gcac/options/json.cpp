#include "tools/gcac/options/json.hpp"

#include <nlohmann/json.hpp>

namespace gcac {

std::string json_text(const JsonObject& object) {
  auto json = nlohmann::ordered_json::object();
  for (const auto& member : object)
    std::visit([&](const auto& value) { json[member.first] = value; }, member.second);
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace gcac
