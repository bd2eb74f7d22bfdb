#include "compiler/codegen/scalars.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "compiler/passes/loops.hpp"

namespace gcac::codegen {

using passes::Range;

const char* symbol_of(Op op) {
  static const std::map<Op, const char*> symbols = {
      {Op::Add, "+"},         {Op::Subtract, "-"},   {Op::Multiply, "*"},    {Op::Divide, "/"},
      {Op::FloorDivide, "/"}, {Op::Modulo, "%"},     {Op::And, "&"},         {Op::Or, "|"},
      {Op::Xor, "^"},         {Op::ShiftLeft, "<<"}, {Op::ShiftRight, ">>"}, {Op::Equal, "=="},
      {Op::NotEqual, "!="},   {Op::Less, "<"},       {Op::LessEqual, "<="}};
  const auto found = symbols.find(op);
  return found == symbols.end() ? nullptr : found->second;
}

const char* function_of(Op op, bool on_integers) {
  static const std::map<Op, const char*> integers = {{Op::Add, "wrapping_add"},
                                                     {Op::Subtract, "wrapping_subtract"},
                                                     {Op::Multiply, "wrapping_multiply"},
                                                     {Op::Negate, "wrapping_negate"},
                                                     {Op::Abs, "wrapping_abs"},
                                                     {Op::ShiftLeft, "shift_left"},
                                                     {Op::ShiftRight, "shift_right"},
                                                     {Op::Popcount, "count_ones"},
                                                     {Op::IntegerLog2, "integer_log2"},
                                                     {Op::FloorDivide, "floor_divide"},
                                                     {Op::Modulo, "modulo"},
                                                     {Op::Substream, "substream"},
                                                     {Op::WordsBelow, "words_below"},
                                                     {Op::WordsUniform, "words_to_uniform"},
                                                     {Op::WordsNormal, "words_to_normal"}};
  static const std::map<Op, const char*> others = {{Op::Min, "minimum"},
                                                   {Op::Max, "maximum"},
                                                   {Op::Abs, "absolute"},
                                                   {Op::Sqrt, "square_root"},
                                                   {Op::Fma, "fused"},
                                                   {Op::Floor, "round_down"},
                                                   {Op::Ceil, "round_up"},
                                                   {Op::Round, "round_even"},
                                                   {Op::RoundF16, "round_f16"},
                                                   {Op::Exp, "exponential"},
                                                   {Op::Log, "logarithm"},
                                                   {Op::Log2, "logarithm2"},
                                                   {Op::Pow, "power"},
                                                   {Op::Sin, "sine"},
                                                   {Op::Cos, "cosine"},
                                                   {Op::Tan, "tangent"},
                                                   {Op::Tanh, "hyperbolic_tangent"},
                                                   {Op::Atan2, "arc_tangent2"},
                                                   {Op::Rgb, "rgb"},
                                                   {Op::Hsv, "hsv"},
                                                   {Op::Viridis, "viridis"},
                                                   {Op::Threshold, "chance_threshold"}};
  return on_integers && integers.contains(op) ? integers.at(op) : others.at(op);
}

namespace {

// Whether a CUDA compiler may make an integer minimum or maximum of it.
bool may_be_extremum(const passes::Body& body, Value value) {
  const Instruction& instruction = body[value];
  if (instruction.type != Type::Int || !body.of(value).range.fits_i32()) return false;
  if (instruction.op != Op::Select)
    return instruction.op == Op::Min || instruction.op == Op::Max || instruction.op == Op::Abs;
  const Instruction* test = &body[instruction.operands[0]];
  if (test->op == Op::Not) test = &body[test->operands[0]];
  return (test->op == Op::Less || test->op == Op::LessEqual) && body[test->operands[0]].type == Type::Int;
}

// How many of the instruction's first operands say where in memory it goes.
std::size_t index_count(Op op) { return op == Op::Load ? 4 : op == Op::Get || op == Op::Set ? 1 : 0; }

}  // namespace

std::string value_type(Type type, const Range& range) {
  if (type == Type::Int) return range.fits_i32() ? "i32" : "i64";
  return ScalarType::of(type).name();
}

std::string stored_type(const ScalarType& type) {
  return formatted("{}{}",
                   is_real(type.computed())                ? 'f'
                   : type.kind == ScalarType::Kind::Signed ? 'i'
                                                           : 'u',
                   8 * type.bytes());
}

std::string local_type(const Variable& variable) {
  return variable.shape.empty() ? value_type(variable.type.computed(), Range::of(variable.type))
                                : stored_type(variable.type);
}

std::string variable_name(const Program& program, VariableId id) {
  return identifier(program[id].name, id.index) + "_var";
}

Value stored_value(const Program& program, const passes::Body& body, const Instruction& store) {
  const Value value = store.operands[1];
  return body[value].op == Op::RoundF16 && program[store.field()].type.kind == ScalarType::Kind::F16
             ? body[value].operands[0]
             : value;
}

std::string literal(Type type, Bits bits) {
  if (type == Type::Bool) return bits != 0 ? "true" : "false";
  if (type == Type::Int && bits == Range().low) return "(-0x7FFFFFFFFFFFFFFFLL - 1)";
  std::string text = value_text(type, bits);
  if (type == Type::Int) {
    if (!Range{bits, bits}.fits_i32()) text += "LL";
  } else if (!std::isfinite(as_real(type, bits))) {
    return type == Type::F32 ? formatted("reinterpret<f32>({:#x}U)", bits)
                             : formatted("reinterpret<f64>({:#x}ULL)", std::uint64_t(bits));
  } else {
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    if (type == Type::F32) text += 'f';
  }
  return text[0] == '-' ? "(" + text + ")" : text;
}

Scalars::Scalars(Inputs& inputs, const passes::Body& body)
    : inputs_(inputs), body_(body), may_be_negated_(body.code.size()) {
  const auto is_steady = [&](Value value) {
    return (body.of(value).depends & (passes::OnX | passes::OnCells)) == 0;
  };
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Op op = body[at].op;
    const std::vector<Value>& operands = body[at].operands;
    const bool is_linear = op == Op::Add || op == Op::Subtract || op == Op::Negate || op == Op::Bound ||
                           op == Op::Coordinate ||
                           ((op == Op::Multiply || op == Op::ShiftLeft) && is_steady(operands[1]));
    is_affine_.push_back(
        is_steady(at) || op == Op::Loop ||
        (is_linear && std::ranges::all_of(operands, [&](Value one) { return is_affine_[one.index]; })));
    if (op != Op::Add && op != Op::Fma && op != Op::Store)
      for (const Value operand : operands) may_be_negated_[operand.index] = true;
  }
}

bool Scalars::is_inline(Value value) const {
  return body_[value].op == Op::Constant || body_[value].op == Op::Coordinate ||
         inputs_.is_given(body_, value);
}

std::string Scalars::operator()(Value value) {
  const Instruction& instruction = body_[value];
  if (instruction.op == Op::Constant) return literal(instruction.type, instruction.immediate);
  if (instruction.op == Op::Coordinate) return {char('x' + instruction.immediate)};
  if (inputs_.is_given(body_, value)) return inputs_.given(body_, value);
  const bool shows_field =
      instruction.name.empty() && (instruction.op == Op::Load || instruction.op == Op::LoadNear);
  return identifier(shows_field ? inputs_.context().program[instruction.field()].name : instruction.name,
                    value.index);
}

std::vector<std::string> Scalars::operands(Value value) {
  std::vector<std::string> texts;
  for (const Value operand : body_[value].operands) {
    const bool is_gather = texts.size() < index_count(body_[value].op) && !is_affine_[operand.index];
    texts.push_back(is_gather ? formatted("gathered({})", (*this)(operand)) : (*this)(operand));
  }
  return texts;
}

// Plain C++ where the ranges show that it is right, and the prelude's function where they do not.
std::string Scalars::integer_expression(Value value, const std::vector<std::string>& operands) const {
  const Instruction& instruction = body_[value];
  const Op op = instruction.op;
  const Range result = body_.of(value).range, first = body_.of(instruction.operands[0]).range,
              last = body_.of(instruction.operands.back()).range;
  const bool has_narrow_operands = first.fits_i32() && last.fits_i32();
  const bool is_narrow = has_narrow_operands && result.fits_i32();
  const std::string_view width = is_narrow ? "i32" : "i64";
  const std::string a = is_narrow || !first.fits_i32() ? operands[0] : formatted("i64({})", operands[0]);
  const std::string& b = operands.back();
  const auto infix = [&] { return formatted("{} {} {}", a, symbol_of(op), b); };
  switch (op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
      if (!result.is_full()) return infix();
      break;
    case Op::ShiftLeft:
    case Op::ShiftRight:
      if (last.within(0, first.fits_i32() && is_narrow ? 31 : 63) &&
          (op == Op::ShiftRight || !result.is_full()))
        return infix();
      break;
    case Op::FloorDivide:
    case Op::Modulo:
      if (first.low >= 0 && last.low > 0)
        return formatted("u{0}({1}) {2} u{0}({3})", first.high >> 32 == 0 && last.high >> 32 == 0 ? 32 : 64,
                         operands[0], symbol_of(op), b);
      [[fallthrough]];
    case Op::Min:
    case Op::Max: return formatted("{}<{}>({}, {})", function_of(op, true), width, operands[0], b);
    case Op::And:
    case Op::Or:
    case Op::Xor: return infix();
    case Op::Not: return "~" + a;
    case Op::Negate:
      if (!result.is_full()) return "-" + a;
      break;
    case Op::WrapUnsigned: return formatted("wrap_unsigned({}, {})", b, instruction.immediate);
    case Op::WrapSigned: return formatted("wrap_signed({}, {})", b, instruction.immediate);
    case Op::ClampIndex: return formatted("clamp_index<{}>({}, {})", width, b, instruction.immediate);
    default: break;
  }
  return formatted("{}({})", function_of(op, true), joined(operands, ", "));
}

std::string Scalars::local(const Instruction& access, const std::string& element) const {
  const Variable& variable = inputs_.context().program[access.variable()];
  const std::string name = variable_name(inputs_.context().program, access.variable());
  return variable.shape.empty() ? name : formatted("{}[{}]", name, element);
}

std::string Scalars::call(Value value, const std::vector<std::string>& operands) const {
  const ir::ImportedFunction& function = inputs_.unit().imports[body_[value].target];
  std::vector<std::string> arguments;
  arguments.reserve(operands.size());
  for (const std::string& type : function.parameter_types)
    arguments.push_back(formatted("static_cast<{}>({})", type, operands[1 + arguments.size()]));
  return formatted("{} ? ::{}({}) : 0", operands[0], function.name, joined(arguments, ", "));
}

std::string Scalars::expression(Value value, const std::vector<std::string>& operands) {
  const std::string text = bare_expression(value, operands);
  const Op op = body_[value].op;
  const bool may_end_in_fma = op == Op::Fma || (op >= Op::Exp && op <= Op::Atan2);
  if (may_end_in_fma && may_be_negated_[value.index]) return formatted("sealed({})", text);
  return may_be_extremum(body_, value) ? formatted("unfused({})", text) : text;
}

std::string Scalars::bare_expression(Value value, const std::vector<std::string>& operands) {
  const Instruction& instruction = body_[value];
  const Program& program = inputs_.context().program;
  const Op op = instruction.op;
  if (op == Op::Call) return call(value, operands);
  const Type type = body_[instruction.operands.back()].type;
  if (op == Op::Get) {
    const Variable& variable = program[instruction.variable()];
    if (variable.kind == Variable::Kind::Local) return local(instruction, operands[0]);
    const std::string index = distrusts_indices
                                  ? formatted("clamp_index<i64>({}, {})", operands[0], variable.length())
                                  : operands[0];
    return formatted("{}[{}]", inputs_.table(instruction.variable()), index);
  }
  if (op == Op::Bound) {
    const bool is_narrow =
        body_.of(instruction.operands[0]).range.within(-max_extent, max_extent + max_extent / 2);
    return formatted("bound<{}, {}>({}, {})", instruction.immediate, is_narrow ? "i32" : "i64",
                     inputs_.grid(instruction.grid()), operands[0]);
  }
  if (op == Op::Select) return formatted("{} ? {} : {}", operands[0], operands[1], operands[2]);
  if (op == Op::Convert)
    return formatted("{}({})",
                     is_real(type) && instruction.type == Type::Int ? "to_integer" : this->type(value),
                     operands[0]);
  if (type == Type::Int && instruction.type != Type::Bool) return integer_expression(value, operands);
  if (op == Op::Not || op == Op::Negate) return (op == Op::Not ? "!" : "-") + operands[0];
  if (symbol_of(op) != nullptr) return formatted("{} {} {}", operands[0], symbol_of(op), operands[1]);
  return formatted("{}({})", function_of(op, false), joined(operands, ", "));
}

std::vector<bool> Scalars::needed_by(const std::vector<Value>& roots) const {
  std::vector<bool> needed(body_.code.size());
  for (const Value root : roots) needed[root.index] = true;
  // Whether a loop or a variable matters is left to the C++ compiler.
  const bool keeps_regions =
      std::ranges::any_of(roots, [&](Value root) { return body_.of(root).depends_on_cells(); });
  for (Value at{body_.code.size() - 1}; at.index >= 0; --at.index) {
    if (keeps_regions && (body_[at].op == Op::Set || body_[at].op >= Op::If)) needed[at.index] = true;
    if (is_inline(at)) needed[at.index] = false;
    if (needed[at.index] && !stands_alone(at))
      for (const Value operand : body_[at].operands) needed[operand.index] = true;
  }
  return needed;
}

void Scalars::write(Writer& out, const std::vector<Value>& roots) {
  const std::vector<bool> needed = needed_by(roots);
  std::set<VariableId> declared;
  for (Value at{0}; at.index < body_.code.size(); ++at.index) {
    const Instruction& access = body_[at];
    if (!needed[at.index] || (access.op != Op::Set && access.op != Op::Get)) continue;
    const Variable& variable = inputs_.context().program[access.variable()];
    if (variable.kind == Variable::Kind::Local && declared.insert(access.variable()).second)
      declare(out, access);
  }
  const std::vector<std::int32_t> ends = passes::region_ends(body_.code);
  for (Value at{0}; at.index < body_.code.size(); ++at.index) {
    if (!needed[at.index]) continue;
    std::vector<Value> loop;
    for (Value inner = at; special_loop && body_[at].op == Op::Loop && inner.index <= ends[at.index];
         ++inner.index)
      if (needed[inner.index]) loop.push_back(inner);
    if (!loop.empty() && special_loop(out, loop))
      at = loop.back();
    else
      write_statement(out, at);
  }
}

void Scalars::declare(Writer& out, const Instruction& access) const {
  const Variable& variable = inputs_.context().program[access.variable()];
  out.line("{} {} = {{}};", local_type(variable), local(access, std::to_string(variable.length())));
}

void Scalars::write_statement(Writer& out, Value value) {
  const Instruction& instruction = body_[value];
  const std::string own = special(value);
  if (!own.empty())
    return has_effect(instruction.op) ? out.line("{};", own)
                                      : out.line("const {} {} = {};", type(value), (*this)(value), own);
  const std::vector<std::string> texts = operands(value);
  switch (instruction.op) {
    case Op::Set: return out.line("{} = {};", local(instruction, texts[0]), texts[1]);
    case Op::If: return out.open("if ({})", texts[0]);
    case Op::Else: out.close(); return out.open("else");
    case Op::Block: return out.open("for (bool once = true; once; once = false)");
    case Op::Exit: return out.line("break;");
    case Op::End: return out.close();
    case Op::Loop:
      // The counter also holds a start that lies beyond the end.
      if (const Range range = body_.of(value).range.joined(body_.of(instruction.operands[0]).range);
          range.high != Range().high && range.high != 0x7FFFFFFF)
        return out.open("for ({0} {1} = {2}; {1} <= {3}; ++{1})", value_type(Type::Int, range),
                        (*this)(value), texts[0], texts[1]);
      // The counter must not step past the last number.
      return out.open("for (i64 {0} = {1}, more = {0} <= {2}; more; more = {0} < {2}, {0} += more)",
                      (*this)(value), texts[0], texts[1]);
    // Not `const`: NVRTC would try to evaluate it, in time that doubles with each selection on the way.
    default: out.line("{} {} = {};", type(value), (*this)(value), expression(value, texts));
  }
}

}  // namespace gcac::codegen
