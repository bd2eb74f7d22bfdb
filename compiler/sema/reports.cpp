// `assert` and `print`. In a rule they stay only until checks.cpp moves them out.

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

constexpr std::int64_t most_printed_elements = 32;

class Line {
 public:
  explicit Line(const Context& at) : at_(at) {}

  void add(std::string_view text) { message_.texts.back() += text; }

  void add(const Operand& operand, Span span) {
    if (const auto* array = std::get_if<Memory>(&operand); array && !array->type.open)
      return add_elements(*array, span);
    if (const auto* cell = std::get_if<Cell>(&operand))
      return add_axes(cell->at, at_.program()[cell->grid].rank);
    if (const auto* offset = std::get_if<Offset>(&operand)) return add_axes(offset->along, offset->rank);
    add_number(as_number(at_, operand, span));
  }

  void emit(Span span) {
    if (at_.checking()) return;
    message_.line = span.line;
    at_.emit(Op::Print, values_, std::int32_t(at_.program().messages.size()));
    at_.program().messages.push_back(std::move(message_));
    at_.compilation->prints.push_back(span);
  }

 private:
  void add_number(const Number& number) {
    values_.push_back(number.value);
    message_.types.push_back(number.type.stored());
    message_.texts.emplace_back();
  }

  void add_axes(const Axes& axes, int rank) {
    for (int axis = 0; axis < rank; ++axis) {
      add(axis == 0 ? "(" : ", ");
      add_number({axes[axis], int_type});
    }
    add(")");
  }

  void add_elements(const Memory& array, Span span) {
    add("[");
    std::int64_t n = 0;
    for (; n < array.type.shape[0] && std::ssize(values_) < most_printed_elements; ++n) {
      add(n == 0 ? "" : ", ");
      add(read(at_, element_of(at_, array, at_.integer(n))), span);
    }
    add(n == array.type.shape[0] ? "]" : n == 0 ? "...]" : ", ...]");
  }

  const Context& at_;
  Message message_ = {.texts = {""}};
  std::vector<Value> values_;
};

}  // namespace

void require(const Context& at, Value condition, Requirement requirement) {
  at.need(Need::Checks, {}, "");
  if (at.checking()) return;
  std::vector<Requirement>& all = at.program().requirements;
  at.emit(Op::Require, {condition}, std::int32_t(all.size()));
  all.push_back(std::move(requirement));
}

void lower_assert(const Context& at, const Statement& statement) {
  const std::vector<Expression>& parts = statement.expressions;
  if (parts.empty() || parts.size() > 2 || (parts.size() == 2 && parts[1].kind != Expression::Kind::Text))
    at.fail(Mistake::BadReport, statement.keyword.span,
            "an assert has a condition and a string, as in 'assert u < 1, \"too high\";'; show values with "
            "'print'");
  require(at, lower_condition(at, parts[0]),
          {parts.size() == 2 ? parts[1].name.text : "the assert fails", statement.keyword.span.line});
}

void lower_print(const Context& at, const Statement& statement) {
  at.need(Need::Printing, statement.keyword.span, "'print'");
  Line line(at);
  for (const Expression& item : statement.expressions) {
    if (&item != statement.expressions.data()) line.add(" ");
    if (item.kind == Expression::Kind::Text)
      line.add(item.name.text);
    else
      line.add(lower(at, item), item.span);
  }
  line.emit(statement.keyword.span);
}

}  // namespace gcac::sema
