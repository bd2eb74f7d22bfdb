#pragma once

// HTTP on the loopback interface. One thread serves all connections and waits for none, so a slow client
// holds up nobody.

#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace gcac::viewer {

struct Request {
  static constexpr std::size_t most_body_bytes = 16 << 20, most_header_bytes = 64 << 10;

  bool is_post = false;
  std::string path;
  std::map<std::string, std::string> query;
  std::vector<std::string> hosts, origins;  // The headers of those names.
  std::string body;
};

struct Response {
  int status = 200;
  std::string type = "application/json";
  std::string body;
  std::shared_ptr<std::FILE> file;  // In place of the body.
  std::vector<std::pair<std::string, std::string>> headers;
};

// Makes a response, in the server's thread.
using Answer = std::function<Response()>;
// Any thread may call it, once. If the last copy is dropped first, the client hears that the server is busy.
using Reply = std::function<void(Answer)>;

class HttpServer {
 public:
  using Handler = std::function<void(Request, const Reply&)>;

  // With port 0, on any that is free.
  explicit HttpServer(int port);
  ~HttpServer();

  int port() const;
  void start(Handler handler);
  // Replies that are still held then do nothing.
  void stop();

 private:
  struct Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace gcac::viewer
