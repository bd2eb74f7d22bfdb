#include "tools/viewer/gate.hpp"

#include <sys/random.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac::viewer {
namespace {

std::string new_secret() {
  std::array<std::uint64_t, 2> words = {};
  if (getrandom(words.data(), sizeof words, 0) != sizeof words)
    throw machine_error("the system gives no random bytes: {}", std::strerror(errno));
  return formatted("{:016x}{:016x}", words[0], words[1]);
}

// In a time that does not tell how much of it was right.
bool begins_with_secret(std::string_view path, std::string_view secret) {
  if (path.size() < secret.size()) return false;
  unsigned differences = 0;
  for (std::size_t n = 0; n < secret.size(); ++n) differences |= unsigned(path[n] ^ secret[n]);
  return differences == 0;
}

// With any port, since a tunnel may begin at another.
bool is_loopback(const std::string& host) {
  const std::size_t colon = host.find_last_not_of("0123456789");
  const std::string name =
      lower_case(colon != host.npos && host[colon] == ':' ? host.substr(0, colon) : host);
  return name == "127.0.0.1" || name == "localhost" || name == "[::1]";
}

Response refusal(const char* reason) { return {403, "text/plain", reason}; }

Response redirect(std::string path) {
  return {.status = 303, .type = "text/plain", .headers = {{"Location", std::move(path)}}};
}

}  // namespace

Gate::Gate() : token_(new_secret()), ticket_(new_secret()) {}

std::optional<Response> Gate::admit(Request& request) {
  if (request.hosts.size() != 1 || !is_loopback(request.hosts[0]))
    return refusal("gcac answers only as 127.0.0.1 or localhost. From another machine, use an SSH tunnel.\n");
  // A browser names its page on every POST, and on any GET that another page could read.
  if ((request.is_post || !request.origins.empty()) &&
      request.origins != std::vector{"http://" + request.hosts[0]})
    return refusal("gcac answers only its own page.\n");
  if (begins_with_secret(request.path, ticket()) && !std::exchange(is_ticket_used_, true))
    return redirect(home());
  if (!begins_with_secret(request.path + "/", home()))
    return refusal("This address lacks the token. Open the whole URL that gcac printed.\n");
  if (request.path.size() < home().size()) return redirect(home());
  request.path.erase(0, home().size());
  return std::nullopt;
}

}  // namespace gcac::viewer
