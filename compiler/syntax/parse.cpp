#include "compiler/syntax/parse.hpp"

#include <RuleLexer.h>

#include "compiler/diagnostics/limits.hpp"
#include "compiler/syntax/build_tree.hpp"
#include "compiler/syntax/recovery.hpp"
#include "runtime/support/lines.hpp"

namespace gcac::syntax {
namespace {

using diagnostics::Mistake;
using grammar::RuleLexer;
using grammar::RuleParser;

// Only comments and strings may hold more than ASCII, and their text is taken from the source. So the lexer
// gets one character for each byte: its offsets are then ours, and no bytes are malformed to it.
std::string masked(std::string_view text) {
  std::string ascii(text);
  std::ranges::replace_if(
      ascii, [](unsigned char byte) { return byte > 0x7F; }, '\x7F');
  return ascii;
}

struct Scan {
  std::vector<std::unique_ptr<antlr4::Token>> tokens;
  std::vector<Word> words;
  std::vector<std::string> opening_comments;
  std::map<std::int32_t, std::string> remarks;

  void add_comment(std::string text, std::int32_t line) {
    if (words.empty()) return opening_comments.push_back(std::move(text));
    if (words.back().span.line == line) return void(remarks[line] = std::move(text));
    // The lines of a paragraph go down together, to the code below it.
    auto above = remarks.extract(line);
    remarks[line + 1] = above ? std::move(above.mapped()) + " " + text : std::move(text);
  }
};

Scan scan(RuleLexer& lexer, std::int32_t file, diagnostics::Report& report) {
  const std::string_view text = report.text_of(file);
  Scan result;
  for (bool more = true; more;) {
    std::unique_ptr<antlr4::Token> token = lexer.nextToken();
    more = token->getType() != antlr4::Token::EOF;
    const std::size_t offset = more ? token->getStartIndex() : text.size();
    const std::string_view own = text.substr(offset, token->getStopIndex() + 1 - offset);
    const Span span = {std::int32_t(offset), std::int32_t(own.size()),
                       line_of_file(file, std::int32_t(token->getLine()))};

    if (token->getType() == RuleLexer::BlockComment && !own.substr(2).ends_with("*/"))
      report.abort(Mistake::Unterminated, span, "comment", "*/");
    if (token->getChannel() == antlr4::Token::HIDDEN_CHANNEL) {
      result.add_comment(comment_text(own), span.line);
      continue;
    }
    if (std::ssize(result.words) > limits::tokens)
      report.abort(Mistake::SourceLimit, span, limits::tokens, "tokens");
    result.words.push_back({own, span});
    // An open string swallows the rest of its line, which is then not worth a message of its own.
    if (token->getType() == RuleLexer::String) read_string(result.words.back(), report);
    result.tokens.push_back(std::move(token));
  }
  if (!report.empty()) report.raise();
  return result;
}

// Unwinds to the statement, field or declaration that has the mistake, and goes on after it.
class Strategy : public antlr4::DefaultErrorStrategy {
 public:
  Strategy(const std::vector<Word>& words, diagnostics::Report& report) : words_(words), report_(report) {}

  void sync(antlr4::Parser* /*parser*/) override {}
  antlr4::Token* recoverInline(antlr4::Parser* parser) override {
    throw antlr4::InputMismatchException(parser);
  }

  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& exception) override {
    if (resumption_) return;
    Obstacle obstacle = {.at = exception.getOffendingToken()->getTokenIndex()};
    for (const auto type : exception.getExpectedTokens().toList())
      obstacle.expected.push_back(token_name(parser->getVocabulary(), type));
    obstacle.declaration = obstacle.item = obstacle.at;
    bool in_item = false;
    for (auto* node = parser->getContext(); node->parent;
         node = static_cast<antlr4::ParserRuleContext*>(node->parent)) {
      obstacle.declaration = node->getStart()->getTokenIndex();
      if (!in_item) obstacle.item = obstacle.declaration;
      in_item = in_item || is_item(node);
    }
    resumption_ = syntax::recover(words_, obstacle, report_);
  }

  void recover(antlr4::Parser* parser, std::exception_ptr exception) override {
    antlr4::ParserRuleContext* node = parser->getContext();
    if (resumption_->leaves_declaration ? node->parent != nullptr : !is_item(node))
      std::rethrow_exception(exception);
    parser->getTokenStream()->seek(resumption_->at);
    resumption_.reset();
  }

 private:
  static bool is_item(antlr4::ParserRuleContext* node) {
    return node->getRuleIndex() == RuleParser::RuleStatement || node->getRuleIndex() == RuleParser::RuleField;
  }

  static std::string token_name(const antlr4::dfa::Vocabulary& vocabulary, std::size_t type) {
    const std::string name = vocabulary.getDisplayName(type);
    return name.starts_with('\'') ? name.substr(1, name.size() - 2) : name;
  }

  const std::vector<Word>& words_;
  diagnostics::Report& report_;
  std::optional<Resumption> resumption_;
};

// The parser recurses, so it must be stopped before the stack ends.
class NestingGuard : public antlr4::tree::ParseTreeListener {
 public:
  NestingGuard(const std::vector<Word>& words, diagnostics::Report& report)
      : words_(words), report_(report) {}

  void enterEveryRule(antlr4::ParserRuleContext* node) override {
    depth_ += nests(node);
    if (depth_ > limits::nesting)
      report_.abort(Mistake::NestingLimit, words_[node->getStart()->getTokenIndex()].span, limits::nesting);
  }
  void exitEveryRule(antlr4::ParserRuleContext* node) override { depth_ -= nests(node); }
  void visitTerminal(antlr4::tree::TerminalNode* /*node*/) override {}
  void visitErrorNode(antlr4::tree::ErrorNode* /*node*/) override {}

 private:
  static bool nests(antlr4::ParserRuleContext* node) {
    return node->getRuleIndex() == RuleParser::RuleBlock ||
           node->getRuleIndex() == RuleParser::RuleExpression;
  }

  const std::vector<Word>& words_;
  diagnostics::Report& report_;
  std::int64_t depth_ = 0;
};

}  // namespace

File parse(diagnostics::Report& report, std::int32_t number) {
  const std::string_view text = report.text_of(number);
  if (std::ssize(text) > limits::source_bytes)
    report.abort(Mistake::SourceLimit, {.line = line_of_file(number, 1)}, limits::source_bytes, "bytes");
  antlr4::ANTLRInputStream characters(masked(text));
  RuleLexer lexer(&characters);
  Scan scanned = scan(lexer, number, report);

  antlr4::ListTokenSource source(std::move(scanned.tokens));
  antlr4::CommonTokenStream tokens(&source);
  tokens.fill();
  NestingGuard guard(scanned.words, report);
  RuleParser parser(&tokens);
  parser.removeErrorListeners();
  parser.addParseListener(&guard);
  parser.setErrorHandler(std::make_shared<Strategy>(scanned.words, report));
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
      antlr4::atn::PredictionMode::SLL);

  RuleParser::FileContext* tree = parser.file();
  while (tokens.LA(1) != antlr4::Token::EOF) {
    parser.setState(antlr4::atn::ATNState::INVALID_STATE_NUMBER);
    parser.file();
  }
  if (!report.empty()) report.raise();

  File file = build_tree(tree, scanned.words, report);
  if (!report.empty()) report.raise();
  file.summary = joined(scanned.opening_comments, "\n");
  file.remarks = std::move(scanned.remarks);
  for (const Word& word : scanned.words) file.tokens.append(word.text).push_back('\n');
  return file;
}

}  // namespace gcac::syntax
