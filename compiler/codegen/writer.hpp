#pragma once

#include <string>
#include <string_view>

#include "runtime/support/format.hpp"

namespace gcac::codegen {

// Owns the braces and the indentation of generated source.
class Writer {
 public:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> pattern, Arguments&&... values) {
    put(formatted_with(pattern, fmt::make_format_args(values...)));
  }
  // The line, an opening brace, and a deeper indent.
  template <class... Arguments>
  void open(fmt::format_string<Arguments...> pattern, Arguments&&... values) {
    put(formatted_with(pattern, fmt::make_format_args(values...)) + " {");
    ++depth_;
  }
  void close(std::string_view after = "") {
    --depth_;
    put("}" + std::string(after));
  }
  void blank() { text_ += '\n'; }
  // Lines that were written elsewhere, at this indent.
  void append(const Writer& other);

  const std::string& text() const { return text_; }

 private:
  void put(std::string_view text);

  std::string text_;
  int depth_ = 0;
};

// A C++ name that shows the user's. The number keeps it apart from every other name and from keywords.
std::string identifier(std::string_view name, std::int64_t number);

}  // namespace gcac::codegen
