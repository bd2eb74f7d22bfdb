#include "runtime/run/file_names.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "runtime/run/recorder.hpp"
#include "runtime/support/format.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::run {

bool is_sequence(std::string_view path) {
  return path.find("{}") != path.npos || path.find("{generation}") != path.npos;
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

std::string latest_frame(const std::string& path) {
  namespace fs = std::filesystem;
  if (!is_sequence(path)) return path;
  std::pair<std::int64_t, std::string> latest = {-1, path};
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::absolute(path).parent_path(), ignored))
    if (const auto generation = generation_in(path, entry.path()))
      latest = std::max(latest, {*generation, fs::path(path).replace_filename(entry.path().filename())});
  return latest.second;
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
