#pragma once

#include <algorithm>
#include <filesystem>

#include "compiler/sema/analyze.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac::testing {

// The .rule files in a folder of tests/language.
inline std::vector<sema::Source> sources_in(const std::string& folder) {
  std::vector<sema::Source> sources;
  for (const auto& entry : std::filesystem::directory_iterator("tests/language/" + folder))
    if (entry.path().extension() == ".rule")
      sources.push_back({entry.path(), read_text(entry.path(), 1 << 20)});
  ensure(!sources.empty(), "the folder has programs");
  std::ranges::sort(sources, {}, &sema::Source::name);
  return sources;
}

// What follows the first `open`, up to `close` or the end.
inline std::string between(const std::string& text, const std::string& open, const std::string& close) {
  ensure(text.find(open) != std::string::npos, "the text has the mark");
  const std::size_t first = text.find(open) + open.size();
  return text.substr(first, text.find(close, first) - first);
}

}  // namespace gcac::testing
