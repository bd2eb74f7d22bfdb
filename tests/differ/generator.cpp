// Expands the grammar whose notation is explained at the top of programs.grammar.

#include "tests/differ/generator.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "runtime/support/embedded.hpp"
#include "runtime/support/error.hpp"
#include "tests/differ/dice.hpp"

namespace gcac {
std::span<const EmbeddedFile> grammar_files();
}

namespace gcac::differential {
namespace {

struct Production {
  std::string symbol;
  int weight = 0;
  bool nests = false;
  std::vector<std::string> needs;
  std::string text;
};

// Reads "3 > [self ~wide] text".
Production production_from(const std::string& symbol, const std::string& line) {
  Production production{symbol};
  std::istringstream in(line);
  in >> production.weight >> std::ws;
  production.nests = in.peek() == '>' && in.ignore() >> std::ws;
  if (std::string flags; in.peek() == '[' && std::getline(in.ignore(), flags, ']')) {
    std::istringstream words(flags);
    for (std::string flag; words >> flag;) production.needs.push_back(flag);
  }
  std::getline(in >> std::ws, production.text);
  return production;
}

std::vector<Production> read_grammar() {
  std::vector<Production> productions;
  for (const EmbeddedFile& file : grammar_files()) {
    std::istringstream in{std::string(file.text)};
    std::string symbol;
    for (std::string line; std::getline(in, line);) {
      const std::size_t indent = line.find_first_not_of(' ');
      if (indent == line.npos || line[indent] == '#') continue;
      if (indent == 0)
        symbol = line.substr(0, line.find(':'));
      else if (indent == 2)
        productions.push_back(production_from(symbol, line));
      else
        productions.back().text += line.substr(indent - 1);
    }
  }
  return productions;
}

// The first of `wanted` that is outside all braces.
std::size_t find_outside_braces(std::string_view text, char wanted, std::size_t at = 0) {
  for (int open = 0; at < text.size(); ++at) {
    if (open == 0 && text[at] == wanted) return at;
    open += int(text[at] == '{') - int(text[at] == '}');
  }
  return text.npos;
}

class Expander {
 public:
  explicit Expander(std::int64_t seed) : dice_(seed, "program") {}

  // Fails, with nothing changed, where no production fits what is declared so far.
  bool symbol(std::string_view name, int depth) {
    static const std::vector<Production> grammar = read_grammar();
    std::vector<Production> choices;
    for (const auto* list : {&grammar, &std::as_const(declared_)})
      for (const Production& production : *list)
        if (production.symbol == name && fits(production, depth)) choices.push_back(production);
    while (!choices.empty()) {
      const Production chosen = take_one(choices);
      const auto before = std::tuple(text_.size(), declared_.size(), scopes_);
      Use use{depth - int(chosen.nests)};
      if (expand(chosen.text, use)) return true;
      text_.resize(std::get<0>(before));
      declared_.resize(std::get<1>(before));
      scopes_ = std::get<2>(before);
    }
    return false;
  }

  const std::string& text() const { return text_; }

 private:
  // One use of a production.
  struct Use {
    int depth = 0;
    std::map<char, std::string> labels;
  };
  struct Scope {
    std::set<std::string, std::less<>> flags;
    std::size_t first_declared = 0;
  };

  bool fits(const Production& production, int depth) const {
    return (depth > 0 || !production.nests) &&
           std::ranges::all_of(production.needs, [&](std::string_view flag) {
             return flag[0] == '~' ? !scopes_.back().flags.contains(flag.substr(1))
                                   : scopes_.back().flags.contains(flag);
           });
  }

  Production take_one(std::vector<Production>& choices) {
    std::int64_t total = 0;
    for (const Production& choice : choices) total += choice.weight;
    auto chosen = choices.begin();
    for (std::int64_t left = dice_.below(total); left >= chosen->weight; ++chosen) left -= chosen->weight;
    Production taken = std::move(*chosen);
    choices.erase(chosen);
    return taken;
  }

  std::string with_labels(std::string_view text, Use& use) {
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '$') {
        result += text[at];
        continue;
      }
      const auto [label, is_new] = use.labels.try_emplace(text[++at]);
      if (is_new) label->second = formatted("{}_{}", text[at], ++names_);
      result += label->second;
    }
    return result;
  }

  bool expand(std::string_view text, Use& use) {
    for (std::size_t open = 0; (open = text.find('{')) != text.npos;) {
      const std::size_t close = find_outside_braces(text, '}', open + 1);
      ensure(close != text.npos, "the grammar's braces match");
      text_ += with_labels(text.substr(0, open), use);
      if (!directive(text.substr(open + 1, close - open - 1), use)) return false;
      text.remove_prefix(close + 1);
    }
    text_ += with_labels(text, use);
    return true;
  }

  bool directive(std::string_view text, Use& use) {
    const std::string rest(text.substr(1));
    if (text[0] == '+' && std::isalpha(text[1]) != 0) {
      const std::size_t space = rest.find(' ');
      declared_.push_back(production_from(rest.substr(0, space), with_labels(rest.substr(space), use)));
    } else if (text.size() > 2 && text[1] == '=' && std::islower(text[0]) != 0) {
      const std::size_t start = text_.size();
      if (!directive(text.substr(2), use)) return false;
      use.labels[text[0]] = text_.substr(start);
      text_.resize(start);
    } else if (find_outside_braces(text, '|') != text.npos) {
      return expand(one_alternative(text), use);
    } else if (text[0] == '!' || text[0] == '~') {
      set_flags(rest, text[0] == '!');
    } else if (text[0] == '^') {
      use.depth = std::stoi(rest);
    } else if (text == "(") {
      scopes_.push_back({scopes_.back().flags, declared_.size()});
    } else if (text == ")") {
      declared_.resize(scopes_.back().first_declared);
      scopes_.pop_back();
    } else if (std::isalpha(text[0]) == 0) {
      text_ += std::to_string(number_in(text));
    } else {
      const std::size_t star = text.find('*');
      if (star == text.npos) return symbol(text, use.depth);
      for (std::int64_t left = number_in(text.substr(star + 1)); left > 0; --left) {
        if (!symbol(text.substr(0, star), use.depth)) return false;
        text_ += ' ';
      }
    }
    return true;
  }

  void set_flags(const std::string& flags, bool on) {
    std::istringstream words(flags);
    for (std::string flag; words >> flag;)
      if (on)
        scopes_.back().flags.insert(flag);
      else
        scopes_.back().flags.erase(flag);
  }

  std::string_view one_alternative(std::string_view text) {
    std::vector<std::string_view> alternatives;
    for (std::size_t bar = 0; bar != text.npos; text.remove_prefix(bar + 1)) {
      bar = find_outside_braces(text, '|');
      alternatives.push_back(text.substr(0, bar));
    }
    return alternatives[dice_.below(std::ssize(alternatives))];
  }

  std::int64_t number_in(std::string_view range) {
    return dice_.between(std::stoll(std::string(range)),
                         std::stoll(std::string(range.substr(range.find("..") + 2))));
  }

  Dice dice_;
  std::string text_;
  std::vector<Production> declared_;
  std::vector<Scope> scopes_ = {{}};
  int names_ = 0;
};

std::string in_lines(const std::string& text) {
  std::istringstream words(text);
  std::string lines, line;
  std::size_t indent = 0;
  for (std::string word; words >> word;) {
    if (word == "end" || word == "else") indent -= 2;
    line += (line.empty() ? std::string(indent, ' ') : " ") + word;
    const bool opens = word == "do" || word == "then" || word == "else" || word == "of";
    if (opens) indent += 2;
    if (opens || word == "end" || word.ends_with(';')) lines += std::exchange(line, "") + "\n";
  }
  return lines;
}

}  // namespace

std::string generate_program(std::int64_t seed) {
  Expander expander(seed);
  ensure(expander.symbol("program", 2), "the grammar gives a program");
  return in_lines(expander.text());
}

}  // namespace gcac::differential
