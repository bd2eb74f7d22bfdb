#include "tools/viewer/http_server.hpp"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <netinet/tcp.h>
#include <strings.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/support/error.hpp"

namespace gcac::viewer {
namespace serving {

constexpr int idle_seconds = 60;

// The page needs nothing from elsewhere, and no text of a user's can become a script.
constexpr std::pair<const char*, const char*> standing_headers[] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"}};

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Carries work from other threads to the server's.
class Mailbox {
 public:
  Mailbox() = default;
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() { close(bell); }

  void post(std::function<void()> work) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(work));
    eventfd_write(bell, 1);
  }

  void deliver() {
    eventfd_t rings = 0;
    eventfd_read(bell, &rings);
    std::unique_lock lock(mutex_);
    const std::vector<std::function<void()>> all = std::exchange(waiting_, {});
    lock.unlock();
    for (const auto& work : all) work();
  }

  const int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> waiting_;
};

void send(evhttp_request* request, const Answer& answer) {
  Response response;
  if (const std::optional<Error> failure = failure_of([&] { response = answer(); }))
    response = {500, "text/plain; charset=utf-8", failure->reason()};
  evkeyvalq* const headers = evhttp_request_get_output_headers(request);
  for (const auto& [name, value] : standing_headers) evhttp_add_header(headers, name, value);
  evhttp_add_header(headers, "Content-Type", response.type.c_str());
  for (const auto& [name, value] : response.headers) evhttp_add_header(headers, name.c_str(), value.c_str());
  evbuffer* const body = evhttp_request_get_output_buffer(request);
  if (response.file)
    evbuffer_add_file(body, dup(fileno(response.file.get())), 0, -1);
  else
    evbuffer_add(body, response.body.data(), response.body.size());
  evhttp_send_reply(request, response.status, nullptr, nullptr);
}

// libevent keeps a request until it is answered, even if its connection has closed.
class Pending {
 public:
  Pending(std::shared_ptr<Mailbox> mailbox, evhttp_request* request)
      : mailbox_(std::move(mailbox)), request_(request) {}
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  ~Pending() {
    reply([] { return Response{503, "text/plain", "gcac is busy; try again"}; });
  }

  void reply(Answer answer) {
    if (request_ != nullptr)
      mailbox_->post([request = std::exchange(request_, nullptr), answer = std::move(answer)] {
        send(request, answer);
      });
  }

 private:
  std::shared_ptr<Mailbox> mailbox_;
  evhttp_request* request_;
};

// A query that cannot be parsed counts as none.
Request request_of(evhttp_request* raw) {
  const evhttp_uri* const uri = evhttp_request_get_evhttp_uri(raw);
  Request request = {.is_post = evhttp_request_get_command(raw) == EVHTTP_REQ_POST};
  if (const char* path = evhttp_uri_get_path(uri)) request.path = path;
  if (evkeyvalq pairs = {}; evhttp_parse_query_str(evhttp_uri_get_query(uri), &pairs) == 0) {
    for (const evkeyval* pair = pairs.tqh_first; pair != nullptr; pair = pair->next.tqe_next)
      request.query[pair->key] = pair->value;
    evhttp_clear_headers(&pairs);
  }
  for (const evkeyval* header = evhttp_request_get_input_headers(raw)->tqh_first; header != nullptr;
       header = header->next.tqe_next) {
    if (strcasecmp(header->key, "Host") == 0) request.hosts.emplace_back(header->value);
    if (strcasecmp(header->key, "Origin") == 0) request.origins.emplace_back(header->value);
  }
  evbuffer* const body = evhttp_request_get_input_buffer(raw);
  request.body.resize(evbuffer_get_length(body));
  evbuffer_remove(body, request.body.data(), request.body.size());
  return request;
}

bufferevent* new_connection(event_base* base, void* /*context*/) {
  constexpr std::size_t bytes_at_once = 1 << 20;
  bufferevent* const connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
  // libevent would otherwise read without end from a client that does not take its response.
  bufferevent_setwatermark(connection, EV_READ, 0, Request::most_body_bytes + 2 * Request::most_header_bytes);
  bufferevent_set_max_single_write(connection, bytes_at_once);
  return connection;
}

}  // namespace serving

using namespace serving;

struct HttpServer::Loop {
  std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();
  Owned<event_base> base = {event_base_new(), event_base_free};
  Owned<evhttp> http = {nullptr, evhttp_free};
  Owned<event> bell = {nullptr, event_free};
  int port = 0;
  Handler handler;
  std::thread thread;

  void handle(evhttp_request* raw) const {
    const auto pending = std::make_shared<Pending>(mailbox, raw);
    failure_of(
        [&] { handler(request_of(raw), [pending](Answer answer) { pending->reply(std::move(answer)); }); });
  }
};

HttpServer::HttpServer(int port) : loop_(std::make_unique<Loop>()) {
  event_base* const base = loop_->base.get();
  if (base == nullptr || loop_->mailbox->bell < 0)
    throw machine_error("cannot start a server: {}", std::strerror(errno));
  loop_->http.reset(evhttp_new(base));
  evhttp* const http = loop_->http.get();
  evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
  evhttp_set_max_body_size(http, Request::most_body_bytes);
  evhttp_set_max_headers_size(http, Request::most_header_bytes);
  evhttp_set_timeout(http, idle_seconds);
  evhttp_set_bevcb(http, new_connection, nullptr);
  evhttp_set_gencb(
      http, [](evhttp_request* raw, void* loop) { static_cast<Loop*>(loop)->handle(raw); }, loop_.get());
  evhttp_bound_socket* const bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", std::uint16_t(port));
  if (bound == nullptr)
    throw machine_error("cannot listen on port {}: {}; choose another", port, std::strerror(errno));
  const int socket = evhttp_bound_socket_get_fd(bound), yes = 1;
  // Connections inherit it. The end of a frame must not wait for an acknowledgement.
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  sockaddr_in address = {};
  socklen_t size = sizeof address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  loop_->port = ntohs(address.sin_port);
  const auto ring = [](evutil_socket_t /*bell*/, short /*what*/, void* mailbox) {
    static_cast<Mailbox*>(mailbox)->deliver();
  };
  loop_->bell.reset(event_new(base, loop_->mailbox->bell, EV_READ | EV_PERSIST, ring, loop_->mailbox.get()));
  event_add(loop_->bell.get(), nullptr);
}

HttpServer::~HttpServer() { stop(); }

int HttpServer::port() const { return loop_->port; }

void HttpServer::start(Handler handler) {
  loop_->handler = std::move(handler);
  loop_->thread = std::thread([base = loop_->base.get()] {
    // A write to a closed connection must not end the process.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    event_base_dispatch(base);
  });
}

void HttpServer::stop() {
  if (!loop_->thread.joinable()) return;
  loop_->mailbox->post([base = loop_->base.get()] { event_base_loopbreak(base); });
  loop_->thread.join();
  loop_->http.reset();
}

}  // namespace gcac::viewer
