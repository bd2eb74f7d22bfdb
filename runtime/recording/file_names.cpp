#include "runtime/recording/file_names.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "runtime/simulation/recorder.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/words.hpp"

namespace gcac::run {

bool is_sequence(std::string_view path) {
  return path.find("{}") != path.npos || path.find("{generation}") != path.npos;
}

bool holds_all_frames(std::string_view path) {
  const std::string extension = extension_of(path);
  return extension == ".gif" || extension == ".mp4" || extension == ".nc";
}

std::size_t most_runs_writing(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == ".mp4") return 16;
  if (extension == ".nc") return 128;
  return extension == ".gif" || extension == ".png" ? 256 : SIZE_MAX;
}

std::string frame_path(const std::string& path, std::int64_t generation, std::int64_t last_generation) {
  const std::size_t digits = last_generation == never ? 0 : std::to_string(last_generation).size();
  const std::string number = formatted("{:0{}}", generation, std::max<std::size_t>(digits, 6));
  return replaced(replaced(path, "{}", number), "{generation}", number);
}

std::optional<std::int64_t> generation_in(const std::string& path, const std::string& file) {
  const std::string pattern = replaced(std::filesystem::path(path).filename(), "{generation}", "{}");
  const std::string name = std::filesystem::path(file).filename();
  const std::size_t start = pattern.find("{}");
  for (std::size_t end = start; end < name.size() && std::isdigit(std::uint8_t(name[end])) != 0;)
    if (const std::string digits = name.substr(start, ++end - start); replaced(pattern, "{}", digits) == name)
      return parse_integer(digits);
  return std::nullopt;
}

std::string FrameFinder::latest(const std::string& path) {
  namespace fs = std::filesystem;
  const std::string pattern = replaced(fs::path(path).filename(), "{generation}", "{}");
  if (!is_sequence(pattern)) return path;
  const std::size_t before = pattern.find("{}"), after = pattern.size() - pattern.rfind("{}") - 2;
  const auto ends_of = [&](const std::string& name) {
    return name.substr(0, before) + name.substr(name.size() - after);
  };
  const fs::path folder = fs::absolute(path).parent_path();
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = names_.try_emplace({folder, before, after});
  if (std::error_code ignored; is_new)
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
      if (const std::string name = entry.path().filename(); name.size() > before + after)
        known->second.emplace(ends_of(name), name);
  std::pair<std::int64_t, std::string> found = {-1, path};
  for (auto [at, end] = known->second.equal_range(ends_of(pattern)); at != end; ++at)
    if (const auto generation = generation_in(path, at->second))
      found = std::max(found, {*generation, fs::path(path).replace_filename(at->second)});
  return found.second;
}

std::string continuation_of(const std::string& path, std::int64_t generation) {
  std::string name = unused_name(path, formatted("from-{}", generation));
  note(formatted("{} stays as it is, and the rest goes to {}", path, name));
  return name;
}

std::string shell_word(const std::string& path) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_./-+=:,@").find(char(letter)) != std::string_view::npos;
  };
  const std::string word = path.starts_with('-') ? "./" + path : path;
  return std::ranges::all_of(word, is_plain) ? word : "'" + replaced(word, "'", R"('\'')") + "'";
}

}  // namespace gcac::run
