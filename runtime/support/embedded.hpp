#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gcac {

// A file that the build put into the program; see tools/cmake/Embed.cmake.
struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

std::span<const EmbeddedFile> prelude_files();

// Replaces each line `#include "path"` by that file, once, so that the source compiles by itself.
// Files come from runtime/prelude and from `others`.
std::string with_includes(std::string_view source, std::span<const EmbeddedFile> others = {});

}  // namespace gcac
