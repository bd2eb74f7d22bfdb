#pragma once

#include <deque>

#include "runtime/simulation/slicer.hpp"
#include "runtime/support/progress.hpp"
#include "tools/viewer/controls.hpp"
#include "tools/viewer/diagram.hpp"
#include "tools/viewer/options.hpp"
#include "tools/viewer/pace.hpp"
#include "tools/viewer/series.hpp"
#include "tools/viewer/successor.hpp"

namespace gcac::viewer {

// All that a page shows: the run, how fast it goes, and what has been seen of it. Only the Player's thread
// uses it, and holds the simulation's turn meanwhile.
class Session {
 public:
  explicit Session(Options given);

  // Null until the gallery has opened a rule.
  api::Simulation::Impl* handle() const { return options.simulation.get(); }
  // These refuse if there is none.
  api::Started& started() const;
  Simulation& simulation() const { return started().simulation; }
  // For a successor, which must run where this does.
  api::Context backend() const;

  // Takes up a run that others made or have changed, or that may go on after its `stop`.
  void catch_up();
  // A page has opened, which starts the first run.
  void welcome();
  void set_paused(bool is_paused);
  void step_once();
  // One that resizes a grid waits for the next reset.
  void set_parameter(const std::string& name, const std::string& value);
  Successor reset(std::optional<std::int64_t> seed) const;
  void adopt(Successor::Kind kind, std::unique_ptr<api::Started> next);
  // After any change of the cells but a step.
  void note_painting();

  // Takes a few milliseconds of the steps that are due.
  void take_slice();
  // Unless it has, or that would slow the run and is not `needed`.
  void observe(bool needed = false);
  // Completes the files of --output and --checkpoint.
  void end_recording();
  // Pauses the run, and shows why.
  void fail(const std::string& reason);
  void tell(const std::string& line);

  Answer frame(const FrameQuery& query);
  double now() const { return clock_.seconds(); }

  Options options;
  Pace pace;
  Series series;
  std::map<std::string, Control> controls;
  std::map<std::string, std::string> pending;  // Values of parameters, by name.
  // Each counts up: with any change, with one of the description, and with each program.
  std::int64_t revision = 0, edition = 0, programs = 0;
  bool is_edited = false;
  bool is_touched = false;  // Since generation 0, in a way that no command line repeats.

 private:
  void begin_program(bool is_new);
  void begin_run();
  Json status() const;

  Stopwatch clock_;
  bool is_welcomed_ = false;
  bool is_held_by_stop_ = false;  // It plays on once a change lets it.
  std::int64_t known_calls_ = -1;
  std::vector<run::NamedFile> arrays_;
  std::optional<run::Recording> recording_;
  std::optional<run::Slicer> slicer_;
  std::optional<Diagram> diagram_;
  bool is_observed_ = false;
  double next_observation_ = 0;
  std::string problem_;
  std::deque<std::pair<std::int64_t, std::string>> messages_;
};

}  // namespace gcac::viewer
