#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

namespace gcac::run {

// Whether the name gets a file for each frame: it holds {} or {generation}.
bool is_sequence(std::string_view path);
// Whether the format keeps all the frames of a run in one file.
bool holds_all_frames(std::string_view path);
// How many runs may be writing such an output at once. Each holds a picture, open files or a process.
std::size_t most_runs_writing(std::string_view path);
// The generation is padded with zeros, so that the names sort in order.
std::string frame_path(const std::string& path, std::int64_t generation, std::int64_t last_generation);

// The generation in the name of one of a sequence's files, if it is one.
std::optional<std::int64_t> generation_in(const std::string& path, const std::string& file);

// Finds the files of sequences. A sweep has one for each run, so it does not list their folder for each.
class FrameFinder {
 public:
  // The file that has the highest generation, or else `path` itself.
  std::string latest(const std::string& path);

 private:
  // A folder, and how long the text is before a name's first generation and after its last.
  using Form = std::tuple<std::string, std::size_t, std::size_t>;

  std::mutex mutex_;
  std::map<Form, std::multimap<std::string, std::string>> names_;  // By that text.
};

// For a resumed run's frames, where they cannot be added to the file that shows the time before. Tells the
// user.
std::string continuation_of(const std::string& path, std::int64_t generation);

// As one word for a shell.
std::string shell_word(const std::string& path);

}  // namespace gcac::run
