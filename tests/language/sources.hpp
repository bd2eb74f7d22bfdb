#pragma once

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "compiler/sema/analyze.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcac::testing {

// The .rule files in a folder of tests.
inline std::vector<sema::Source> sources_in(const std::string& folder) {
  std::vector<sema::Source> sources;
  for (const auto& entry : std::filesystem::directory_iterator("tests/" + folder))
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

// Runs programs that carry their own expectation: options on the first line, and the output at the end.
inline void check_outputs(const std::string& folder, const std::string& backend) {
  for (const sema::Source& source : sources_in(folder)) {
    std::istringstream options(between(source.text, "// run:", "\n"));
    std::vector<std::string> arguments = {"run", source.name, "--backend", backend};
    std::copy(std::istream_iterator<std::string>(options), {}, std::back_inserter(arguments));
    const Outcome outcome = gcac(arguments);
    INFO(source.name << " on " << backend << "\n" << outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.out == between(source.text, "/* output\n", "*/"));
  }
}

}  // namespace gcac::testing
