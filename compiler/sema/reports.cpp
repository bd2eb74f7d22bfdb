// `assert` and `print`. In a rule they stay only until checks.cpp moves them out.

#include "compiler/sema/term.hpp"

namespace gcac::sema {
namespace {

constexpr std::int64_t most_printed_elements = 32;

class Line {
 public:
  explicit Line(const Context& at) : at_(at), shown_(at, at.code().boolean(true)) {}

  void add(std::string_view text) { add_part({std::string(text)}, shown_.value()); }

  void add(const Operand& operand, Span span) {
    if (const auto* array = std::get_if<Memory>(&operand)) return add_elements(*array, span);
    if (const auto* cell = std::get_if<Cell>(&operand))
      return add_axes(cell->at, at_.program()[cell->grid].rank);
    if (const auto* offset = std::get_if<Offset>(&operand)) return add_axes(offset->along, offset->rank);
    const Number number = as_number(at_, operand, span);
    add_part({"", number.type.stored()}, number.value);
  }

  void emit(Span span) {
    if (at_.checking()) return;
    at_.emit(Op::Print, operands_, std::int32_t(at_.program().messages.size()));
    at_.program().messages.push_back({std::move(parts_), span.line});
    at_.compilation->prints.push_back(span);
  }

 private:
  void add_part(Message::Part part, Value value) {
    parts_.push_back(std::move(part));
    operands_.insert(operands_.end(), {shown_.value(), value});
  }

  void add_axes(const Axes& axes, int rank) {
    for (int axis = 0; axis < rank; ++axis) add_part({axis == 0 ? "(" : ", ", ScalarType()}, axes[axis]);
    add(")");
  }

  // An open array may have fewer elements than there are parts for.
  void add_elements(const Memory& array, Span span) {
    const Term around = shown_, length(at_, length_of(at_, array.type));
    add("[");
    std::int64_t n = 0;
    for (; n < array.type.shape[0] && elements_left_ > 0; ++n) {
      shown_ = around & (length > double(n));
      if (n > 0) add(", ");
      add(read(at_, element_of(at_, array, (length - 1).apply(Op::Min, double(n)).value())), span);
      elements_left_ -= std::int64_t(array.type.shape.size() == 1);
    }
    shown_ = around & (length > double(n));
    add(n == 0 ? "..." : ", ...");
    shown_ = around;
    add("]");
  }

  const Context& at_;
  Term shown_;  // Of the parts that are being added.
  std::vector<Message::Part> parts_;
  std::vector<Value> operands_;
  std::int64_t elements_left_ = most_printed_elements;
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
