#pragma once

#include "tools/viewer/options.hpp"

namespace gcac::viewer {

// The page of `gcac play` and its server. api::Viewer is this, for one simulation.
class Viewer {
 public:
  explicit Viewer(Options options);
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  ~Viewer();

  int port() const;
  std::string url() const;
  // Leads there, but only once.
  std::string ticket() const;
  // Throws if the first run's files cannot be completed.
  void close();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace gcac::viewer
