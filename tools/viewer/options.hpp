#pragma once

#include "runtime/render/picture_options.hpp"
#include "tools/library/simulation.hpp"

namespace gcac::viewer {

struct Options {
  std::shared_ptr<api::Simulation::Impl> simulation;  // With none, the page begins at the gallery.
  int port = 0;
  bool paused = false;
  std::optional<double> steps_a_frame;  // By default as the program says.
  std::int64_t frames_per_second = 30;
  run::PictureOptions pictures;

  // These are of the first run, and end with it.
  run::Recorders recorders;
  std::int64_t last_generation = run::never;

  // Whether the page may open the shipped rules, and how those start.
  bool has_gallery = false;
  api::Context backend;
  CompileOptions compile;
  run::Setup setup;

  std::vector<std::string> table_options;  // As they were typed, for the page's `gcac run` command.
  std::function<void(const std::string& line)> tell = [](const std::string& /*line*/) {};
};

}  // namespace gcac::viewer
