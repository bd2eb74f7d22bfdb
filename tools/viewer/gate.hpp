#pragma once

#include <optional>

#include "tools/viewer/http_server.hpp"

namespace gcac::viewer {

// Lets in only the page itself. The token keeps out other users of the machine, the Host a site whose name
// has been pointed at it, and the Origin any other page in the same browser.
class Gate {
 public:
  Gate();

  // Paths. The second leads to the first, once.
  std::string home() const { return "/" + token_ + "/"; }
  std::string ticket() const { return "/" + ticket_; }

  // The response to a request that goes no further. Of any other, it leaves the path from `home` on.
  std::optional<Response> admit(Request& request);

 private:
  const std::string token_, ticket_;
  bool is_ticket_used_ = false;
};

}  // namespace gcac::viewer
