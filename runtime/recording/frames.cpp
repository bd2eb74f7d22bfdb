#include "runtime/recording/frames.hpp"

#include "runtime/recording/file_names.hpp"
#include "runtime/simulation/recorder.hpp"
#include "runtime/support/files.hpp"

namespace gcac::run {

Frames::Frames(std::string path, const std::string& option, const RunOptions& options, Schedule schedule,
               FileKind kind)
    : path_(std::move(path)), owner_(option + options.of_run), last_(schedule.last), kind_(kind) {
  const auto is_due = [&](std::int64_t generation) {
    return generation == last_ || (generation >= schedule.first && generation < last_ &&
                                   schedule.interval > 0 && generation % schedule.interval == 0);
  };
  reserve_output(frame_path(path_, last_ == never ? schedule.first : last_, last_), owner_, kind_);
  // A clash with a later frame should not wait until the run gets there.
  for (const NamedFile& input : options.inputs)
    if (const auto generation = generation_in(path_, real_path(split_part(input.path).file));
        generation && is_due(*generation))
      at(*generation);
}

std::string Frames::at(std::int64_t generation) const {
  std::string file = frame_path(path_, generation, last_);
  claim_output(file, owner_, kind_);
  return file;
}

}  // namespace gcac::run
