#pragma once

#include "runtime/io/array.hpp"
#include "runtime/support/error.hpp"

namespace gcac::io {

// Judges the cells of a table that must be numbers. Each fault, and each doubt, is an input error.
class TableNumbers {
 public:
  TableNumbers(std::string name, const Purpose& purpose);

  // Returns the number as parse_real takes it. `column` counts from 0. `advice` is for a cell of text.
  std::string check(std::string_view cell, std::int64_t line, std::size_t column,
                    std::string_view advice = "");
  // Once all have been checked.
  void finish(bool has_semicolons) const;
  // I64 or F64, whichever holds them all.
  Element element() const { return element_; }

 private:
  // What the cells that have one of the two marks show about it.
  struct DecimalMark {
    std::optional<Error> doubt;  // About the first.
    bool is_certain = false;
  };

  std::string place(std::int64_t line) const { return formatted("{}:{}", name_, line); }
  void weigh_marks(std::string_view cell, std::int64_t line);

  std::string name_;
  TableStyle style_;
  bool wants_integers_;
  Element element_ = Element::I64;
  DecimalMark comma_, point_;
};

}  // namespace gcac::io
