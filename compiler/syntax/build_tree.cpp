#include "compiler/syntax/build_tree.hpp"

#include <set>

#include "compiler/diagnostics/limits.hpp"
#include "compiler/syntax/carets.hpp"

namespace gcac::syntax {
namespace {

using diagnostics::Mistake;
using Parser = grammar::RuleParser;
using Node = antlr4::ParserRuleContext;

// The contexts are walked directly, because the visitor's types differ between versions of ANTLR.
template <class Alternative>
Alternative* as(Node* node) {
  return typeid(*node) == typeid(Alternative) ? static_cast<Alternative*>(node) : nullptr;
}

class TreeBuilder {
 public:
  TreeBuilder(const std::vector<Word>& words, diagnostics::Report& report) : words_(words), report_(report) {}

  File file(Parser::FileContext* node) {
    File result;
    for (Parser::DeclarationContext* child : node->declaration()) {
      auto* header = as<Parser::HeaderContext>(child);
      if (!header)
        result.declarations.push_back(declaration(child));
      else if (result.program || !result.declarations.empty())
        report_.add(Mistake::ProgramHeader, span(header));
      else
        result.program = name(header->name());
    }
    return result;
  }

 private:
  const Word& word(antlr4::Token* token) const { return words_[token->getTokenIndex()]; }
  Name name(antlr4::Token* token) const { return {std::string(word(token).text), word(token).span}; }
  Name name(Node* node) const { return name(node->getStart()); }

  Span reaching(Span from, Node* last) const {
    const Span to = word(last->getStop()).span;
    return {from.offset, to.offset + to.length - from.offset, from.line};
  }
  Span span(Node* node) const { return reaching(word(node->getStart()).span, node); }

  std::vector<Name> names(const std::vector<Parser::NameContext*>& nodes) const {
    std::vector<Name> result;
    result.reserve(nodes.size());
    for (Node* node : nodes) result.push_back(name(node));
    return result;
  }

  Name string(antlr4::tree::TerminalNode* node) {
    return {read_string(word(node->getSymbol()), report_), word(node->getSymbol()).span};
  }

  // Every rule that binds a name has at most one name, one type and one expression of its own.
  Binding binding(Node* node) {
    Binding result = {name(node)};
    if (auto* own = node->getRuleContext<Parser::NameContext>(0)) result.name = name(own);
    if (auto* type = node->getRuleContext<Parser::TypeContext>(0))
      result.type = {name(type), expressions(type->expression()), type->open != nullptr};
    if (auto* value = node->getRuleContext<Parser::ExpressionContext>(0)) result.value = expression(value);
    return result;
  }

  Declaration declaration(Parser::DeclarationContext* node) {
    using enum Declaration::Kind;
    static const std::map<std::string_view, Declaration::Kind> kinds = {
        {"const", Constant},      {"parameter", Parameter},
        {"central", Central},     {"neighborhood", Neighborhood},
        {"observe", Observation}, {"require", Requirement},
        {"import", Import},       {"enum", Enum},
        {"grid", Grid},           {"function", Function},
        {"procedure", Procedure}, {"view", View},
        {"init", Init},           {"step", Step}};
    Declaration result = {kinds.at(word(node->getStart()).text), binding(node)};
    if (auto* text = node->getToken(Parser::String, 0)) result.binding.name = string(text);
    if (auto* body = node->getRuleContext<Parser::BlockContext>(0)) result.body = block(body);
    if (auto* extents = node->getRuleContext<Parser::IndicesContext>(0))
      result.extents = expressions(extents->expression());

    if (auto* enumeration = as<Parser::EnumerationContext>(node)) {
      result.words = names(enumeration->name());
      result.words.erase(result.words.begin());
    } else if (result.kind == Function || result.kind == Procedure) {
      for (Node* argument : node->getRuleContexts<Parser::ArgumentContext>())
        result.members.push_back(binding(argument));
    } else if (auto* grid = as<Parser::GridContext>(node)) {
      result.hexagonal = grid->hexagonal != nullptr;
      if (grid->boundaries()) result.words = names(grid->boundaries()->name());
      for (Node* field : grid->field()) result.members.push_back(binding(field));
    }
    return result;
  }

  Block block(Parser::BlockContext* node, Block result = {}) {
    for (Parser::StatementContext* child : node->statement()) result.push_back(statement(child));
    return result;
  }

  Statement statement(Parser::StatementContext* node) {
    using enum Statement::Kind;
    if (auto* action = as<Parser::ActionContext>(node))
      return action->call ? invocation(node) : assignment(action);
    if (auto* foreach = as<Parser::ForeachContext>(node)) return rule(foreach);
    if (as<Parser::ReportContext>(node)) return invocation(node);

    static const std::map<std::string_view, Statement::Kind> kinds = {
        {"let", Let},     {"var", Var},       {"if", If},       {"for", For},
        {"while", While}, {"return", Return}, {"break", Break}, {"stop", Stop}};
    Statement result = {kinds.at(word(node->getStart()).text), name(node)};
    if (result.kind == Let || result.kind == Var || result.kind == For)
      result.binding = binding(node);
    else
      result.expressions = expressions(node->getRuleContexts<Parser::ExpressionContext>());
    if (std::ssize(result.expressions) > limits::chain)
      report_.abort(Mistake::ChainLimit, result.keyword.span, limits::chain, "branches");
    for (auto* body : node->getRuleContexts<Parser::BlockContext>()) result.blocks.push_back(block(body));
    return result;
  }

  Statement assignment(Parser::ActionContext* node) {
    Statement result = {Statement::Kind::Assignment, {node->assigner()->getText(), span(node->assigner())}};
    Expression target = reference(node->name());
    if (std::ssize(node->suffix()) > limits::chain)
      report_.abort(Mistake::ChainLimit, target.span, limits::chain, "operators");
    for (Parser::SuffixContext* suffix : node->suffix()) target = access(std::move(target), suffix);
    result.expressions.push_back(std::move(target));
    result.expressions.push_back(expression(node->expression()));
    return result;
  }

  // `assert` and `print` may be written with parentheses too.
  Statement invocation(Node* node) {
    using enum Statement::Kind;
    const Name callee = name(node);
    Statement result = {callee.text == "assert"  ? Assert
                        : callee.text == "print" ? Print
                                                 : Invocation,
                        callee};
    for (Parser::ItemContext* item : node->getRuleContexts<Parser::ItemContext>())
      result.expressions.push_back(
          item->String() ? Expression{Expression::Kind::Text, span(item), string(item->String())}
                         : expression(item->expression()));
    return result;
  }

  Statement rule(Parser::ForeachContext* node) {
    Statement result = {Statement::Kind::Foreach, name(node)};
    result.expressions.push_back(reference(node->name()));
    Block links;
    for (Node* link : node->link()) links.push_back({Statement::Kind::Let, name(link), binding(link)});
    result.blocks.push_back(block(node->block(), std::move(links)));
    return result;
  }

  Expression reference(Node* node) const { return {Expression::Kind::Name, span(node), name(node)}; }

  Expression access(Expression base, Parser::SuffixContext* suffix) {
    Expression result = {Expression::Kind::Member, reaching(base.span, suffix)};
    result.operands.push_back(std::move(base));
    if (suffix->name()) {
      result.name = name(suffix->name());
    } else {
      result.kind = Expression::Kind::Index;
      for (auto* index : suffix->indices()->expression()) result.operands.push_back(expression(index));
    }
    return result;
  }

  std::vector<Expression> expressions(const std::vector<Parser::ExpressionContext*>& nodes) {
    std::vector<Expression> result;
    result.reserve(nodes.size());
    for (Parser::ExpressionContext* node : nodes) result.push_back(expression(node));
    return result;
  }

  // The parser reads `a + b + c` in a loop, but the tree is as deep as the sum is long.
  Expression expression(Parser::ExpressionContext* node) {
    if (depth_++ > limits::chain) report_.abort(Mistake::ChainLimit, span(node), limits::chain, "operators");
    Expression result = alternative(node);
    --depth_;
    return result;
  }

  Expression alternative(Parser::ExpressionContext* node) {
    using enum Expression::Kind;
    if (as<Parser::NumeralContext>(node)) return read_number(word(node->getStart()), false, report_);
    if (as<Parser::TruthContext>(node)) return {Truth, span(node), {}, {}, name(node).text == "true"};
    if (as<Parser::ReferenceContext>(node)) return reference(node);
    if (auto* suffixed = as<Parser::AccessContext>(node))
      return access(expression(suffixed->expression()), suffixed->suffix());
    if (auto* unary = as<Parser::UnaryContext>(node)) {
      if (name(node).text == "-" && as<Parser::NumeralContext>(unary->expression()))
        return read_number({word(node->getStop()).text, span(node)}, true, report_);
    }
    Expression result = {Conditional, span(node), name(node),
                         expressions(node->getRuleContexts<Parser::ExpressionContext>())};
    classify(node, result);
    return result;
  }

  void classify(Parser::ExpressionContext* node, Expression& result) {
    using enum Expression::Kind;
    if (as<Parser::UnaryContext>(node)) {
      result.kind = Unary;
    } else if (auto* binary = as<Parser::BinaryContext>(node)) {
      result.kind = Binary;
      result.name = name(binary->op);
      if (compares(binary) && compares(binary->expression(0)))
        report_.add(Mistake::ChainedComparison, result.name.span);
    } else if (auto* call = as<Parser::CallContext>(node)) {
      result.kind = Call;
      if (call->fold || call->by) make_fold(result, call->by != nullptr, call->fold != nullptr);
    } else if (as<Parser::GroupContext>(node)) {
      result.kind = Offset;
      if (result.operands.size() == 1) result = Expression(std::move(result.operands[0]));
    } else if (auto* array = as<Parser::ArrayContext>(node)) {
      result.kind = array->name() ? Comprehension : Array;
      if (!array->name()) return;
      result.operands.push_back(reference(array->name()));
      std::swap(result.operands[0], result.operands[2]);
    }
  }

  bool compares(Node* node) const {
    static const std::set<std::string_view> comparisons = {"==", "!=", "<", "<=", ">", ">=", "in"};
    auto* binary = as<Parser::BinaryContext>(node);
    return binary && comparisons.contains(word(binary->op).text);
  }

  static bool is_membership(const Expression& expression) {
    return expression.kind == Expression::Kind::Binary && expression.name.text == "in";
  }

  void make_fold(Expression& call, bool has_key, bool has_term) {
    Expression& head = call.operands[0];
    if (!is_fold_name(call.name.text) || !is_membership(head) || head[0].kind != Expression::Kind::Name ||
        (!has_term && call.name.text != "count"))
      return report_.add(Mistake::BadFold, call.span);
    std::vector<Expression> parts = std::move(head.operands);
    parts.push_back(has_term ? std::move(call.operands.back())
                             : Expression{Expression::Kind::Truth, call.name.span, {}, {}, 1});
    if (Expression& key = call.operands[1]; has_key && is_membership(key))
      std::ranges::move(key.operands, std::back_inserter(parts));
    else if (has_key)
      parts.push_back(std::move(key));
    call.kind = Expression::Kind::Fold;
    call.operands = std::move(parts);
  }

  const std::vector<Word>& words_;
  diagnostics::Report& report_;
  std::int64_t depth_ = 0;
};

}  // namespace

File build_tree(Parser::FileContext* file, const std::vector<Word>& words, diagnostics::Report& report) {
  refuse_carets_as_powers(words, report);
  return TreeBuilder(words, report).file(file);
}

}  // namespace gcac::syntax
