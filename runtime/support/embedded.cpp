#include "runtime/support/embedded.hpp"

#include <set>

#include "runtime/support/error.hpp"

namespace gcac {
namespace {

class IncludeExpander {
 public:
  explicit IncludeExpander(std::span<const EmbeddedFile> others) : others_(others) {}

  void expand(std::string_view source, std::string& result) {
    constexpr std::string_view directive = "#include \"";
    while (!source.empty()) {
      const std::string_view line = source.substr(0, source.find('\n'));
      source.remove_prefix(std::min(source.size(), line.size() + 1));
      if (line.starts_with(directive)) {
        const std::string_view path = line.substr(directive.size(), line.rfind('"') - directive.size());
        if (included_.insert(path).second) expand(find(path), result);
      } else if (line != "#pragma once" && !(line.empty() && result.ends_with("\n\n"))) {
        result.append(line).push_back('\n');
      }
    }
  }

 private:
  std::string_view find(std::string_view path) const {
    for (const auto files : {prelude_files(), others_})
      for (const EmbeddedFile& file : files)
        if (file.path == path) return file.text;
    throw std::logic_error(formatted("{} is not embedded", path));
  }

  std::span<const EmbeddedFile> others_;
  std::set<std::string_view> included_;
};

}  // namespace

std::string with_includes(std::string_view source, std::span<const EmbeddedFile> others) {
  std::string result;
  IncludeExpander(others).expand(source, result);
  return result;
}

}  // namespace gcac
