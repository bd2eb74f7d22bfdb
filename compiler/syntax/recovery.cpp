#include "compiler/syntax/recovery.hpp"

#include <algorithm>
#include <cctype>
#include <map>

namespace gcac::syntax {
namespace {

using diagnostics::Mistake;
using Vocabulary = std::vector<std::string_view>;

const Vocabulary declaration_words = {"program", "const",    "parameter", "central", "require",
                                      "enum",    "observe",  "grid",      "import",  "neighborhood",
                                      "init",    "function", "step",      "view",    "procedure"};
const Vocabulary reserved_words = {"if",  "then", "elif",  "else",  "end",    "for", "foreach",
                                   "in",  "do",   "while", "break", "return", "let", "var",
                                   "and", "or",   "not",   "true",  "false"};
const Vocabulary statement_words = {"if",    "elif",   "else", "for", "foreach",
                                    "while", "return", "let",  "var", "end"};

// What people bring from other languages.
const std::map<std::string_view, std::string_view> habits = {
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"!", "write 'not'"},
    {":=", "a variable is assigned with =, and a field with <="},
    {"++", "write 'n += 1'"},
    {"#", "a comment begins with //"},
    {"{", "a block is written 'do ... end' or 'then ... end'"},
    {"}", "a block ends with 'end'"},
    {"'", "a string is written in double quotes"},
};

bool is_among(std::string_view word, const Vocabulary& words) { return std::ranges::count(words, word) > 0; }

class Recovery {
 public:
  Recovery(const std::vector<Word>& words, const Obstacle& obstacle) : words_(words), obstacle_(obstacle) {}

  Resumption run(diagnostics::Report& report) const {
    const std::size_t at = obstacle_.at;
    const bool in_body = obstacle_.item != obstacle_.declaration;
    if (in_body && begins_declaration(obstacle_.item)) return missing_end(obstacle_.item, report);
    if (expects("end") && text(at).empty()) return missing_end(at, report);
    if (expects(";") && (begins_line(at) || is_among(text(at), statement_words))) {
      const Span last = words_[at - 1].span;
      report.add(Mistake::MissingSemicolon, {last.offset + last.length, 1, last.line});
      // An operator may be what is missing, and then the rest of the expression is no statement.
      if (in_body && is_among(text(at), statement_words)) return {at};
    } else {
      const std::size_t blamed = misspelt_keyword().empty() ? at : obstacle_.item;
      report.add(Mistake::Syntax, words_[blamed].span, blamed == at ? expectation() : "a statement",
                 found(blamed), blamed == at ? hint() : misspelt_keyword());
    }
    return in_body ? skip_item() : skip_declaration();
  }

 private:
  std::string_view text(std::size_t at) const { return at < words_.size() ? words_[at].text : ""; }
  bool expects(std::string_view token) const { return std::ranges::count(obstacle_.expected, token) > 0; }
  bool begins_line(std::size_t at) const {
    return at == 0 || words_[at - 1].span.line != words_[at].span.line;
  }

  bool is_word(std::size_t at) const {
    return !text(at).empty() && (std::isalpha(static_cast<unsigned char>(text(at)[0])) || text(at)[0] == '_');
  }

  // Whether it begins a line, no further in than the declaration does.
  bool is_outdented(std::size_t at) const {
    return begins_line(at) && indentation(at) <= indentation(obstacle_.declaration);
  }

  // No statement begins with two words, but for `f min= e`.
  bool begins_declaration(std::size_t at) const {
    if (!is_among(text(at), declaration_words) || !is_outdented(at)) return false;
    return is_word(at + 1) || text(at + 1).starts_with('"') || text(at) == "require";
  }

  // The `for` of a comprehension follows an expression, and has no `end`.
  bool opens_block(std::size_t at) const {
    if (text(at) == "for")
      return begins_line(at) || is_among(text(at - 1), {";", "do", "then", "else", "end"});
    return is_among(text(at), {"if", "foreach", "while"});
  }

  std::string expectation() const {
    // No form of `assert` or `print` could go on.
    if (expects("foreach") && obstacle_.at > obstacle_.item &&
        is_among(text(obstacle_.item), {"assert", "print"}))
      return "values with commas between them, and a ';'";
    if (expects("Number")) return "an expression";
    if (expects("EOF")) return "a declaration";
    if (expects("+=")) return "an assignment";
    if (expects("Identifier")) return "a name";
    if (expects("String")) return "a string in double quotes";
    if (expects("end"))
      return text(obstacle_.declaration) == "grid" ? "a field or 'end'" : "a statement or 'end'";
    std::vector<std::string> quoted;
    quoted.reserve(obstacle_.expected.size());
    for (const std::string& token : obstacle_.expected) quoted.push_back("'" + token + "'");
    return joined(quoted, " or ");
  }

  std::string found(std::size_t at) const {
    if (text(at).empty()) return "the end of the file";
    const auto first = static_cast<unsigned char>(text(at)[0]);
    if (first < ' ' || first > '~') return "a character that is not plain ASCII";
    return formatted("'{}'", text(at));
  }

  // `forech world do` reads as an assignment to `forech` that lacks its operator.
  std::string misspelt_keyword() const {
    if (!expects("+=") || obstacle_.at != obstacle_.item + 1) return "";
    if (text(obstacle_.item) == "const") return "; inside a block, write 'let'";
    if (is_among(text(obstacle_.item), declaration_words) && is_word(obstacle_.at))
      return "; a declaration cannot stand inside a block, so an 'end' may be missing";
    Vocabulary meant = statement_words;
    meant.insert(meant.end(), {"assert", "print"});
    return is_word(obstacle_.at) || text(obstacle_.at).starts_with('"')
               ? diagnostics::suggestion(text(obstacle_.item), meant)
               : "";
  }

  std::string hint() const {
    const std::string_view word = text(obstacle_.at);
    if (const auto habit = habits.find(word); habit != habits.end()) return formatted("; {}", habit->second);
    if (word == "=" && (expects("then") || expects("do") || expects(")"))) return "; compare with ==";
    if (word == ";" && text(obstacle_.at - 1) == "end") return "; 'end' takes no ';'";
    if (expects("EOF"))
      return is_among(word, statement_words) ? "; statements belong inside 'init', 'step' or a function"
                                             : diagnostics::suggestion(word, declaration_words);
    if (expects("Identifier") && !expects("Number") && is_among(word, reserved_words))
      return "; that word is reserved";
    return diagnostics::suggestion(word, {obstacle_.expected.begin(), obstacle_.expected.end()});
  }

  // Blames the first block whose `end` is indented less than its opening line, or else the innermost.
  Resumption missing_end(std::size_t stop, diagnostics::Report& report) const {
    struct Opening {
      std::size_t at;
      std::ptrdiff_t indent;
    };
    std::vector<Opening> open = {{obstacle_.declaration, 0}};
    std::ptrdiff_t indent = 0;
    for (std::size_t at = obstacle_.declaration + 1; at < stop; ++at) {
      if (begins_line(at)) indent = indentation(at);
      if (opens_block(at)) open.push_back({at, indent});
      if (text(at) == "if" && text(at - 1) == "else" && !begins_line(at)) {
        report.add(Mistake::MissingEnd, words_[at].span, "if", "; write 'elif' for 'else if'");
        return {stop, true};
      }
      if (text(at) != "end" || open.size() == 1) continue;
      if (indent < open.back().indent) break;
      open.pop_back();
    }
    report.add(Mistake::MissingEnd, words_[open.back().at].span, text(open.back().at), "");
    return {stop, true};
  }

  std::ptrdiff_t indentation(std::size_t at) const {
    if (at == 0 || !begins_line(at)) return 0;
    const std::string_view gap(text(at - 1).begin(), text(at).begin());
    return std::ptrdiff_t(gap.size() - gap.rfind('\n') - 1);
  }

  Resumption skip_declaration() const {
    std::size_t at = std::max(obstacle_.at, obstacle_.declaration + 1);
    const auto is_misspelt = [&] {
      return is_outdented(at) && is_word(at + 1) && !is_among(text(at), reserved_words) &&
             !diagnostics::suggestion(text(at), declaration_words).empty();
    };
    while (!text(at).empty() && !begins_declaration(at) && !is_misspelt()) ++at;
    return {std::min(at, words_.size() - 1), true};
  }

  Resumption skip_item() const {
    int depth = 0;
    for (std::size_t at = obstacle_.item;; ++at) {
      const std::string_view word = text(at);
      if (word.empty() || begins_declaration(at) || word == "{" || word == "}") return skip_declaration();
      if (opens_block(at) || (depth == 0 && (word == "do" || word == "then"))) {
        ++depth;
      } else if (depth > 0) {
        if (word == "end" && --depth == 0) return {at + 1};
      } else if (at >= obstacle_.at && word == ";") {
        return {at + 1};
      } else if (at >= obstacle_.at && is_among(word, {"end", "elif", "else"}) && text(at + 1) != "=") {
        return {at};
      }
    }
  }

  const std::vector<Word>& words_;
  const Obstacle& obstacle_;
};

}  // namespace

Resumption recover(const std::vector<Word>& words, const Obstacle& obstacle, diagnostics::Report& report) {
  return Recovery(words, obstacle).run(report);
}

}  // namespace gcac::syntax
