#include "tools/gcac/runner/named_files.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/support/format.hpp"
#include "runtime/support/words.hpp"

namespace gcac::run {
namespace {

// Whether it has only letters, digits and those marks, and is not empty.
bool is_word(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || marks.find(char(letter)) != marks.npos;
  });
}

bool is_name(std::string_view text) { return is_word(text, "_."); }

// Whether it begins with "{}" or "{temperature}".
bool is_placeholder(std::string_view text) {
  const std::size_t end = text.find('}');
  return text.starts_with('{') && end != text.npos && (end == 1 || is_name(text.substr(1, end - 1)));
}

// A '=' is surely a file's own after a folder or a placeholder, or before a value, as in run-t=2.npy.
bool is_file_name(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == text.npos) return !text.empty();
  const std::string_view before = text.substr(0, equals), after = text.substr(equals + 1);
  const std::size_t digit = after.starts_with('-') ? 1 : 0;
  const bool has_number = digit < after.size() && std::isdigit(std::uint8_t(after[digit])) != 0;
  const bool has_parameter =
      is_placeholder(after) && !after.starts_with("{}") && !after.starts_with("{generation}");
  return before.find('/') != before.npos ||
         is_placeholder(text.substr(std::min(before.find('{'), text.size()))) || has_parameter ||
         (is_word(before, "_.-") && (has_number || is_placeholder(after)));
}

}  // namespace

NamedFile parse_input(const std::string& text) {
  const std::size_t equals = text.find('=');
  const bool is_named = equals != text.npos && is_name(text.substr(0, equals));
  NamedFile file = {is_named ? text.substr(0, equals) : "", text.substr(is_named ? equals + 1 : 0)};
  if (file.path.empty()) throw std::invalid_argument("[NAME=]FILE");
  return file;
}

NamedFile parse_output(const std::string& text) {
  NamedFile file = {"", text};
  if (const std::size_t equals = text.find('='); equals != text.npos)
    if (const std::vector<std::string> names = split(text.substr(0, equals), ',');
        std::ranges::all_of(names, is_name))
      file = {joined(names, ","),
              text.substr(std::min(text.find_first_not_of(' ', equals + 1), text.size()))};
  if (!is_file_name(file.path))
    throw std::invalid_argument("FILE, NAME=FILE or NAME,NAME=FILE (or ./FILE, if its own name holds '=')");
  return file;
}

}  // namespace gcac::run
