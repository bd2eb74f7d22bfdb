#include "compiler/codegen/writer.hpp"

#include <cctype>

namespace gcac::codegen {

void Writer::put(std::string_view text) {
  if (!text.empty()) text_.append(2 * std::size_t(depth_), ' ').append(text);
  text_ += '\n';
}

void Writer::append(const Writer& other) {
  for (std::string_view rest = other.text_; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1))
    put(rest.substr(0, rest.find('\n')));
}

std::string identifier(std::string_view name, std::int64_t number) {
  std::string stem;
  for (const unsigned char letter : name.substr(0, 40)) {
    if (letter < 128 && (stem.empty() ? std::isalpha(letter) : std::isalnum(letter)))
      stem += char(std::tolower(letter));
    else if (!stem.empty() && stem.back() != '_')
      stem += '_';
  }
  if (stem.ends_with('_')) stem.pop_back();
  return stem.empty() ? formatted("t{}", number) : formatted("{}_{}", stem, number);
}

}  // namespace gcac::codegen
