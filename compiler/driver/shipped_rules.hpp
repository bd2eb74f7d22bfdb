#pragma once

#include "runtime/support/embedded.hpp"

namespace gcac {

// The files of rules/, in the order of their names.
std::span<const EmbeddedFile> shipped_rule_files();

// "life" for rules/life.rule.
inline std::string_view shipped_name(const EmbeddedFile& file) {
  const std::size_t start = file.path.rfind('/') + 1;
  return file.path.substr(start, file.path.rfind('.') - start);
}

// The first line of its opening comment.
inline std::string_view shipped_summary(const EmbeddedFile& file) {
  constexpr std::string_view mark = "// ";
  return file.text.starts_with(mark) ? file.text.substr(mark.size(), file.text.find('\n') - mark.size()) : "";
}

}  // namespace gcac
