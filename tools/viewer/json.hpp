#pragma once

#include <nlohmann/json.hpp>

#include "tools/viewer/http_server.hpp"

namespace gcac::viewer {

using Json = nlohmann::json;

// On one line. Comments and messages may hold bytes that are no UTF-8.
inline std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline Answer json_answer(Json json, int status = 200) {
  return [json = std::move(json), status] { return Response{.status = status, .body = text_of(json)}; };
}

}  // namespace gcac::viewer
