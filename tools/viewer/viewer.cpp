#include "tools/viewer/viewer.hpp"

#include "tools/viewer/site.hpp"

namespace gcac::viewer {

struct Viewer::Parts {
  explicit Parts(Options options) : server(options.port), player(std::move(options)), site(player) {}

  HttpServer server;
  Player player;
  Site site;
  std::mutex closing;
};

Viewer::Viewer(Options options) : parts_(std::make_unique<Parts>(std::move(options))) {
  parts_->server.start(std::bind_front(&Site::handle, &parts_->site));
}

Viewer::~Viewer() {
  failure_of([&] { close(); });
}

int Viewer::port() const { return parts_->server.port(); }

std::string Viewer::url() const {
  return formatted("http://127.0.0.1:{}{}", port(), parts_->site.gate.home());
}

std::string Viewer::ticket() const {
  return formatted("http://127.0.0.1:{}{}", port(), parts_->site.gate.ticket());
}

void Viewer::close() {
  const std::scoped_lock lock(parts_->closing);
  // The player goes first, so that the server can still end the requests which it held.
  const std::optional<Error> failure = failure_of([&] { parts_->player.close(); });
  parts_->server.stop();
  if (failure) throw Error(*failure);
}

}  // namespace gcac::viewer

namespace gcac::api {

struct Viewer::Impl : viewer::Viewer {
  using viewer::Viewer::Viewer;
};

Viewer::Viewer(const Simulation& simulation, const ViewerOptions& options) {
  Call(Context()).perform(false, [&] {
    impl_ =
        std::make_unique<Impl>(viewer::Options{.simulation = simulation.impl_,
                                               .port = int(within("the port", options.port, 0, UINT16_MAX)),
                                               .paused = options.paused});
  });
}

Viewer::~Viewer() = default;

std::string Viewer::url() const { return impl_->url(); }

std::string Viewer::ticket() const { return impl_->ticket(); }

void Viewer::close() { impl_->close(); }

}  // namespace gcac::api
