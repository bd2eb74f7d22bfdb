#include "compiler/syntax/carets.hpp"

#include <algorithm>
#include <cctype>
#include <span>

namespace gcac::syntax {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool is_decimal(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789_") == word.npos;
}

bool shows_bits(const Word& word) {
  return is_one_of(word.text, {"&", "|", "<<", ">>", "~", "^=", "popcount", "bit"}) ||
         is_one_of(word.text.substr(0, 2), {"0x", "0X", "0b", "0B"});
}

bool ends_clause(const Word& word) { return is_one_of(word.text, {";", "do", "then", "else", "end", ""}); }

// One `^`, and the words around it.
class Caret {
 public:
  Caret(std::span<const Word> clause, std::ptrdiff_t at) : clause_(clause), at_(at) {}

  bool reads_as_power(bool among_bits) const {
    if (is_whole_index()) return false;
    // In `x % 2 ^ shift` the number is a divisor.
    const bool has_base =
        is_decimal(text(-1)) && !is_one_of(text(-2), {"%", "div", "&", "|", "<<", ">>", "==", "!="});
    const bool has_signed_base =
        text(-1) == ")" && is_decimal(text(-2)) && text(-3) == "-" && text(-4) == "(";
    const int start = text(1) == "(" && (text(3) == ")" || (text(2) == "-" && text(4) == ")")) ? 2 : 1;
    const bool is_negative = text(start) == "-";
    const std::string_view exponent = text(start + int(is_negative));
    if (is_tight(0)) {
      const bool is_small = is_decimal(exponent) && exponent.size() == 1 && (exponent > "1" || is_negative);
      if (is_small || (has_base && text(-1) != "1") || has_signed_base) return true;
    }
    if (among_bits) return false;
    // `x^p + y^p` is spaced as a sum of powers, but `^` binds less than arithmetic.
    if (is_tight(0) && (is_spaced_arithmetic(-2) || is_spaced_arithmetic(2))) return true;
    return is_one_of(exponent, {"2", "3"}) || has_signed_base ||
           (has_base && (is_one_of(text(-1), {"2", "10"}) || is_decimal(exponent)));
  }

 private:
  std::string_view text(std::ptrdiff_t away) const {
    return at_ + away >= 0 && at_ + away < std::ssize(clause_) ? clause_[at_ + away].text : "";
  }
  bool is_tight(std::ptrdiff_t away) const {
    if (text(away - 1).empty() || text(away + 1).empty()) return false;
    const Span before = clause_[at_ + away - 1].span, after = clause_[at_ + away + 1].span;
    return before.offset + before.length + 1 == after.offset;
  }
  bool is_spaced_arithmetic(std::ptrdiff_t away) const {
    return is_one_of(text(away), {"+", "-", "*", "/"}) && !is_tight(away);
  }
  // As in `g[x ^ 2]`, the partner of a butterfly.
  bool is_whole_index() const {
    std::ptrdiff_t start = -2;
    while (text(start) == ".") start -= 2;
    if (is_decimal(text(-1)) || !is_one_of(text(start), {"[", ","}) || !is_one_of(text(2), {"]", ","}))
      return false;
    for (int depth = 0; !text(start).empty(); --start) {
      depth += int(is_one_of(text(start), {")", "]"})) - int(is_one_of(text(start), {"(", "["}));
      if (depth < 0) break;
    }
    const std::string_view indexed = text(start - 1);
    const bool is_name =
        !indexed.empty() && (std::isalnum(std::uint8_t(indexed.back())) != 0 || indexed.back() == '_');
    return text(start) == "[" && ((is_name && !is_one_of(indexed, {"in", "return"})) || indexed == "]");
  }

  std::span<const Word> clause_;
  std::ptrdiff_t at_;
};

}  // namespace

void refuse_carets_as_powers(const std::vector<Word>& words, diagnostics::Report& report) {
  for (auto first = words.begin(); first != words.end();) {
    const auto last = std::find_if(first, words.end(), ends_clause);
    const std::span<const Word> clause(first, last);
    const bool among_bits = std::ranges::any_of(clause, shows_bits);
    for (std::ptrdiff_t at = 1; at + 1 < std::ssize(clause); ++at)
      if (clause[at].text == "^" && Caret(clause, at).reads_as_power(among_bits))
        report.add(diagnostics::Mistake::CaretAsPower, clause[at].span);
    first = last == words.end() ? last : last + 1;
  }
}

}  // namespace gcac::syntax
