#include "runtime/kernels/ssd/bnet.hpp"

#include <algorithm>
#include <cctype>

#include "runtime/kernels/ssd/formulas.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::ssd {
namespace {

constexpr int deepest_nesting = 2000;
constexpr std::size_t most_gates = 4'000'000;
// Spreadsheets put quotes around cells, and no formula has a use for them.
constexpr std::string_view blanks = " \t\"";
constexpr std::string_view no_break_space = "\xC2\xA0";

bool begins_name(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) || letter == '_' || byte >= 0x80;
}

// The unread part of one line, without its comment.
class Line {
 public:
  Line(std::string_view text, const std::string& path, int number)
      : text_(text.substr(0, text.find('#'))), path_(&path), number_(number) {}

  int number() const { return number_; }

  // Where the next token starts.
  std::size_t position() {
    while (position_ < text_.size() && (blanks.find(text_[position_]) != blanks.npos || at_wide_space()))
      position_ += at_wide_space() ? no_break_space.size() : 1;
    return position_;
  }

  bool take(char symbol) {
    if (position() == text_.size() || text_[position_] != symbol) return false;
    ++position_;
    return true;
  }

  // `&` or `|`, which may be doubled.
  bool take_operator(char symbol) {
    if (!take(symbol)) return false;
    if (position_ < text_.size() && text_[position_] == symbol) ++position_;
    return true;
  }

  bool take_separator() {
    const std::size_t start = position_;
    return take(',') || take(';') || text_.substr(start, position_ - start).find('\t') != text_.npos;
  }

  // Empty if no name is next.
  std::string_view take_name() {
    const std::size_t start = position();
    while (position_ < text_.size() && !at_wide_space() &&
           (begins_name(text_[position_]) ||
            (position_ > start && (text_[position_] == '.' || text_[position_] == '-'))))
      ++position_;
    return text_.substr(start, position_ - start);
  }

  // Whether only empty cells are left.
  bool is_finished() const {
    Line rest = *this;
    while (rest.take(',') || rest.take(';')) continue;
    return rest.position() == text_.size();
  }

  Error error_at(std::size_t position, std::string_view message) const {
    return input_error(formatted("{}:{}:{}", *path_, number_, position + 1), "{}", message);
  }

  Error expected(std::string_view what) {
    const std::size_t start = position();
    if (start == text_.size()) return error_at(start, formatted("expected {}, but the line ends", what));
    const auto byte = static_cast<unsigned char>(text_[start]);
    if (std::iscntrl(byte))
      return error_at(start, formatted("expected {}, but found byte {}", what, int(byte)));
    const std::string_view name = take_name();
    return error_at(
        start, formatted("expected {}, but found '{}'", what, name.empty() ? text_.substr(start, 1) : name));
  }

 private:
  bool at_wide_space() const { return text_.substr(position_).starts_with(no_break_space); }

  std::string_view text_;
  const std::string* path_;
  int number_;
  std::size_t position_ = 0;
};

bool is_header(Line line) {
  if (lower_case(line.take_name()) != "targets" || !line.take_separator()) return false;
  const std::string second = lower_case(line.take_name());
  return second == "factors" || second == "functions";
}

bool may_be_rule(Line line) {
  return !line.take_name().empty() && line.take_separator() && !line.is_finished();
}

std::optional<Literal> constant_named(std::string_view name) {
  const std::string lower = lower_case(name);
  if (lower == "0" || lower == "false") return Formulas::never;
  if (lower == "1" || lower == "true") return Formulas::always;
  return std::nullopt;
}

class BnetReader {
 public:
  void read_rule(Line& line) {
    const std::size_t start = line.position();
    const std::string_view name = line.take_name();
    if (name.empty()) throw line.expected("a gene's name");
    if (!line.take_separator()) throw line.expected(formatted("a comma and the rule for {}", name));
    const std::size_t target = gene_named(name, line, start);
    if (genes_[target].line != 0)
      throw line.error_at(start, formatted("gene {} has two rules, on lines {} and {}; join them with & or |",
                                           name, genes_[target].line, line.number()));
    const Literal rule = disjunction(line, 0);
    read_probability(line);
    require_room(0, line, start);
    genes_[target].rule = rule;
    genes_[target].line = line.number();
  }

  Network finish() {
    const auto inputs =
        std::ranges::stable_partition(genes_, [](const Gene& gene) { return gene.line != 0; });
    std::ranges::sort(genes_.begin(), inputs.begin(), {}, &Gene::line);
    std::vector<Literal> signals, rules;
    for (const Gene& gene : genes_) {
      signals.push_back(gene.signal);
      rules.push_back(gene.rule);
    }
    Network network = formulas_.finish(signals, rules);
    for (const Gene& gene : genes_) network.genes.emplace_back(gene.name);
    network.inputs = inputs.size();
    return network;
  }

 private:
  struct Gene {
    std::string_view name;
    Literal signal;
    Literal rule;
    int line;  // Of its rule, or 0.
  };

  std::size_t gene_named(std::string_view name, const Line& line, std::size_t position) {
    const auto [entry, is_new] = indices_.try_emplace(name, genes_.size());
    if (!is_new) return entry->second;
    if (constant_named(name) || name.find_first_not_of("0123456789.") == name.npos)
      throw line.error_at(position,
                          formatted("{} cannot name a gene, and the only constants are 0 and 1", name));
    if (genes_.size() == most_genes)
      throw line.error_at(position, formatted("the limit is {} genes", most_genes));
    const Literal signal = formulas_.gene();
    genes_.push_back({name, signal, signal, 0});
    return entry->second;
  }

  void require_room(std::size_t gates, const Line& line, std::size_t position) const {
    if (formulas_.size() + gates > most_gates)
      throw line.error_at(position, formatted("the rules need more than the limit of {} gates", most_gates));
  }

  static void read_probability(Line& line) {
    if (line.is_finished()) return;
    if (!line.take_separator()) throw line.expected("& or |");
    Line cell = line;
    const std::optional<double> probability = parse_real(cell.take_name());
    if (!probability || !cell.is_finished()) throw line.expected("&, | or the end of the rule");
    if (*probability != 1)
      throw line.error_at(line.position(),
                          "probabilistic networks are not supported; give each gene one rule");
  }

  Literal disjunction(Line& line, int depth) {
    std::vector<Literal> terms;
    do {
      std::vector<Literal> factors = {factor(line, depth)};
      while (line.take_operator('&')) factors.push_back(factor(line, depth));
      terms.push_back(formulas_.all(std::move(factors)));
    } while (line.take_operator('|'));
    return formulas_.any(std::move(terms));
  }

  Literal factor(Line& line, int depth) {
    Literal negation = 0;
    while (line.take('!')) negation ^= 1;
    const std::size_t start = line.position();
    if (depth > deepest_nesting)
      throw line.error_at(start, formatted("brackets are nested more than {} deep", deepest_nesting));
    if (line.take('(')) {
      const Literal inner = disjunction(line, depth + 1);
      close_bracket(line, start);
      return inner ^ negation;
    }
    const std::string_view name = line.take_name();
    if (name.empty()) throw line.expected("a gene, 0, 1, ! or (");
    if (Line(line).take('[')) throw line.error_at(start, "time delays are not supported");
    if (Line(line).take('(')) return call(name, line, start, depth + 1) ^ negation;
    if (const std::optional<Literal> constant = constant_named(name)) return *constant ^ negation;
    return genes_[gene_named(name, line, start)].signal ^ negation;
  }

  static void close_bracket(Line& line, std::size_t opening) {
    if (line.is_finished()) throw line.error_at(opening, "the closing bracket for this ( is missing");
    if (!line.take(')')) throw line.expected("&, | or )");
  }

  Literal call(std::string_view name, Line& line, std::size_t start, int depth) {
    const std::string function = lower_case(name);
    const bool has_threshold = function == "sumgt" || function == "sumlt" || function == "sumis";
    if (!has_threshold && function != "all" && function != "any" && function != "maj")
      throw line.error_at(
          start, formatted("{} is not one of the functions all, any, maj, sumgt, sumlt and sumis", name));
    const std::size_t opening = line.position();
    line.take('(');
    std::vector<Literal> terms;
    std::optional<std::int64_t> threshold;
    do {
      if (has_threshold) threshold = take_last_number(line);
      if (threshold) break;
      terms.push_back(disjunction(line, depth));
    } while (line.take(','));
    close_bracket(line, opening);
    if (function == "all") return formulas_.all(std::move(terms));
    if (function == "any") return formulas_.any(std::move(terms));
    if (has_threshold && !threshold)
      throw line.error_at(start, formatted("the last argument of {} must be a whole number", name));
    const std::size_t count = std::min<std::size_t>(threshold.value_or(terms.size() / 2), terms.size() + 1);
    require_room(4 * terms.size() * (count + 1), line, start);
    if (function == "sumlt") return formulas_.at_least(terms, count) ^ 1;
    const Literal more = formulas_.at_least(terms, count + 1);
    return function == "sumis" ? formulas_.all({formulas_.at_least(terms, count), more ^ 1}) : more;
  }

  static std::optional<std::int64_t> take_last_number(Line& line) {
    Line rest = line;
    const std::optional<std::int64_t> number = parse_integer(rest.take_name());
    if (!number || !Line(rest).take(')')) return std::nullopt;
    line = rest;
    return number;
  }

  Formulas formulas_;
  std::vector<Gene> genes_;  // In order of first mention.
  std::unordered_map<std::string_view, std::size_t> indices_;
};

}  // namespace

Network parse_bnet(std::string_view text, const std::string& path) {
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t length = std::min(text.find('\n'), text.size());
    if (const Line line(text.substr(0, length), path, number); !line.is_finished()) lines.push_back(line);
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  if (const auto header = std::ranges::find_if(lines, is_header); header != lines.end()) {
    if (const auto stray = std::find_if(lines.begin(), header, may_be_rule); stray != header)
      throw stray->error_at(
          0, formatted("this may be a rule or a title; move it below the header on line {}, or "
                       "start it with #",
                       header->number()));
    lines.erase(lines.begin(), header + 1);
  }
  if (lines.empty()) throw input_error(path, "the file has no rules; a rule is a line such as: a, b & !c");
  BnetReader reader;
  for (Line& line : lines) reader.read_rule(line);
  return reader.finish();
}

}  // namespace gcac::ssd
