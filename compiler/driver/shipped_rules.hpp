#pragma once

#include <algorithm>

#include "runtime/support/embedded.hpp"

namespace gcac {

// The files of rules/, in the order of their names.
std::span<const EmbeddedFile> shipped_rule_files();

// "life" for rules/life.rule.
inline std::string_view shipped_name(const EmbeddedFile& file) {
  const std::size_t start = file.path.rfind('/') + 1;
  return file.path.substr(start, file.path.rfind('.') - start);
}

// Null if there is none of that name.
inline const EmbeddedFile* shipped_file(std::string_view name) {
  const auto file = std::ranges::find(shipped_rule_files(), name, shipped_name);
  return file == shipped_rule_files().end() ? nullptr : &*file;
}

// The first line of its opening comment.
inline std::string_view shipped_summary(const EmbeddedFile& file) {
  constexpr std::string_view mark = "// ";
  return file.text.starts_with(mark) ? file.text.substr(mark.size(), file.text.find('\n') - mark.size()) : "";
}

}  // namespace gcac
