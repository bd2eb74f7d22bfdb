#pragma once

#include "runtime/render/picture_options.hpp"
#include "runtime/simulation/recorder.hpp"
#include "runtime/simulation/setup.hpp"

namespace gcac::run {

// One run: how it starts, and what is kept of it.
struct RunOptions : Setup {
  std::vector<NamedFile> outputs;
  std::int64_t every = 0;
  bool until_periodic = false;  // Such a run has no other end by default.
  bool crops_patterns = false;
  PictureOptions pictures;
  // Adds the recorders that show the run live and pace it. Such a run has no end by default.
  std::function<void(const Program&, const State&, const RunOptions&, Recorders&)> add_live_view;

  std::string checkpoint;
  std::int64_t checkpoint_every = 0;

  std::string of_run;            // For messages about one run of a sweep: " of run 3".
  std::string sweep_checkpoint;  // The name of the checkpoints of the whole sweep.
};

}  // namespace gcac::run
