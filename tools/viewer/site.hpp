#pragma once

#include "tools/viewer/gate.hpp"
#include "tools/viewer/player.hpp"

namespace gcac::viewer {

// What each path answers. It lives in the server's thread.
class Site {
 public:
  // The player must outlive it.
  explicit Site(Player& player) : player_(player) {}

  void handle(Request request, const Reply& reply);

  Gate gate;

 private:
  bool get(const std::string& path, const Query& query, const Reply& reply);
  bool post(const std::string& path, const Query& query, std::string body, const Reply& reply);

  Player& player_;
  std::string page_settings_ = "null";  // The page's own, which a reload finds again.
};

}  // namespace gcac::viewer
