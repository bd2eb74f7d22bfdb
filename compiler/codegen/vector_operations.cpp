#include "compiler/codegen/vector_operations.hpp"

#include <algorithm>

namespace gcac::codegen {
namespace {

using passes::Range;

constexpr Range i32_range = {-0x80000000LL, 0x7FFFFFFF}, u32_range = {0, 0xFFFFFFFF};

bool fits_32_bits(const Range& range) { return range.within(i32_range) || range.within(u32_range); }

// Whether the low 32 bits of the result follow from those of the operands.
bool is_modular(const passes::Body& body, const Instruction& instruction) {
  if (instruction.type != Type::Int) return false;
  switch (instruction.op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::Negate:
    case Op::Not:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Select: return true;
    case Op::ShiftLeft: return body.of(instruction.operands[1]).range.within(0, 31);
    case Op::WrapSigned: return instruction.immediate <= 32;
    default: return false;
  }
}

std::string converted(const std::string& to, const std::string& from, const std::string& text) {
  return to == from ? text : formatted("convert<{}>({})", to, text);
}

}  // namespace

VectorOperations::VectorOperations(Output& output, KernelSignature& signature, const passes::Body& body,
                                   bool claims)
    : Packs(signature, body),
      draws_(body),
      windows_(signature, body, near_),
      output_(output),
      claims_(claims) {
  find_halves();
  find_modular();
  find_narrow_masks();
}

std::string VectorOperations::vector(const std::string& type) {
  lane_bytes_ = std::max(lane_bytes_, std::stoi(type.substr(1)) / 8);
  types_.insert(type);
  return "v" + type;
}

std::string VectorOperations::integers(const Range& range) {
  if (!range.within(i32_range)) return vector(range.within(u32_range) ? "u32" : "i64");
  held_ = held_.joined(range);
  types_.insert(narrow_);
  return "v" + narrow_;
}

std::string VectorOperations::lanes_for(Type type, const Range& range) {
  return type == Type::Bool  ? "Mask"
         : type == Type::Int ? integers(range)
                             : vector(ScalarType::of(type).name());
}
std::string VectorOperations::lanes_for(Value value) {
  if (is_narrow_mask_[value.index]) return "NarrowMask";
  const Range& range = body_.of(value).range;
  return is_modular_[value.index] && !fits_32_bits(range) ? vector("u32")
                                                          : lanes_for(body_[value].type, range);
}

std::string VectorOperations::type(Value value) {
  return halves_[value.index] ? "Halves<lanes>" : lanes_for(value);
}

std::string VectorOperations::live(int copy) {
  return formatted("first_lanes<Mask>(is_inner ? lanes : width - ({}))", x_of(copy));
}

std::string VectorOperations::type(VariableId id) {
  const Variable& local = program_[id];
  return local.shape.empty() ? lanes_for(local.type.computed(), signature_.context().variables[id.index])
                             : vector(stored_type(local.type));
}

std::string VectorOperations::as(const std::string& to, Value value, int copy) {
  const std::string text = name(value, copy);
  const bool is_mask = to.ends_with("Mask");
  if (!varies(value)) return formatted("splat<{}>({})", to, is_mask ? formatted("-i32({})", text) : text);
  if (halves_[value.index]) return converted(to, vector("i64"), formatted("joined({})", text));
  return converted(to, type(value), body_[value].type == Type::Bool && !is_mask ? "-" + text : text);
}

// From a vector of any type that holds it.
std::string VectorOperations::result(Value value, const std::string& text) {
  return formatted("convert<{}>({}{})", type(value), text, body_[value].type == Type::Bool ? " != 0" : "");
}

std::string VectorOperations::halves(Value value, int copy) {
  vector("u32");
  if (halves_[value.index]) return name(value, copy);
  return formatted("halves_of<lanes>({})", varies(value) ? as(vector("i64"), value, copy) : scalars_(value));
}

// Thresholds and random words are held as two 32-bit halves, as are selections among thresholds.
void VectorOperations::find_halves() {
  halves_.resize(body_.code.size());
  std::vector<bool> is_number(body_.code.size());
  for (const Value result : body_.code.results) is_number[result.index] = true;
  for (Value at{body_.code.size() - 1}; at.index >= 0; --at.index) {
    const Instruction& instruction = body_[at];
    const Op op = instruction.op;
    halves_[at.index] =
        varies(at) && (op == Op::Threshold || (op == Op::DrawWords && !varies(instruction.operands[0])) ||
                       (op == Op::Select && !is_number[at.index]));
    for (std::size_t n = 0; n < instruction.operands.size(); ++n)
      if (n == 0 || (op != Op::DrawChance && (op != Op::Select || !halves_[at.index])))
        is_number[instruction.operands[n].index] = true;
  }
}

// A sum of two i32 has 33 bits, but one that is then wrapped to 32 needs no wider lanes.
void VectorOperations::find_modular() {
  is_modular_.resize(body_.code.size());
  std::vector<bool> needs_all_bits(body_.code.size());
  for (const Value result : body_.code.results) needs_all_bits[result.index] = true;
  for (Value at{body_.code.size() - 1}; at.index >= 0; --at.index) {
    is_modular_[at.index] = is_modular(body_, body_[at]) && !halves_[at.index] && varies(at) &&
                            (!needs_all_bits[at.index] || fits_32_bits(body_.of(at).range));
    if (!is_modular_[at.index])
      for (const Value operand : body_[at].operands) needs_all_bits[operand.index] = true;
  }
}

// Beside an f64, tests of f32s would be widened only to be narrowed again where they select.
void VectorOperations::find_narrow_masks() {
  is_narrow_mask_.resize(body_.code.size());
  const auto is_narrow = [&](Value operand) {
    return body_[operand].type == Type::F32 || is_narrow_mask_[operand.index] ||
           (body_[operand].type == Type::Bool && !varies(operand));
  };
  for (Value at{0}; at.index < body_.code.size(); ++at.index)
    is_narrow_mask_[at.index] = body_[at].type == Type::Bool && is_arithmetic(body_[at].op) && varies(at) &&
                                std::ranges::all_of(body_[at].operands, is_narrow);
}

// An f32 gives the same threshold as the f64 that it converts to.
std::vector<Value> VectorOperations::inputs_of(Value value) const {
  if (body_[value].op != Op::Threshold || !varies(value)) return Packs::inputs_of(value);
  const Instruction& probability = body_[body_[value].operands[0]];
  return probability.op == Op::Convert && body_[probability.operands[0]].type == Type::F32
             ? probability.operands
             : body_[value].operands;
}

std::string VectorOperations::in_lane(Value value, int copy) {
  if (!varies(value)) return scalars_(value);
  if (halves_[value.index]) return formatted("lane_of({}, lane)", name(value, copy));
  return formatted("{}({}[lane])", scalars_.type(value), name(value, copy));
}

std::vector<std::string> VectorOperations::operands_in_lane(Value value, int copy) {
  std::vector<std::string> texts;
  for (const Value operand : body_[value].operands) texts.push_back(in_lane(operand, copy));
  return texts;
}

std::string VectorOperations::by_lanes(Value value, const std::string& text) {
  const bool is_gather = body_[value].op == Op::Load && !signature_.is_on_planes(body_[value].field());
  return formatted("{}<{}>([&](int lane) {{ return {}; }})", is_gather ? "gathered" : "by_lanes", type(value),
                   body_[value].type == Type::Bool ? formatted("-i32(bool({}))", text) : text);
}
std::string VectorOperations::by_lanes(Value value, int copy) {
  return by_lanes(value, scalars_.expression(value, operands_in_lane(value, copy)));
}

std::string VectorOperations::expression(Value value, int copy) {
  const Instruction& instruction = body_[value];
  const std::vector<Value>& operands = instruction.operands;
  switch (instruction.op) {
    case Op::Coordinate: return formatted("coordinates<{}>({}, width)", vector("i32"), x_of(copy));
    case Op::Load:
    case Op::LoadNear: return load(value, copy);
    case Op::Get: return get(value, copy);
    case Op::Bound: {
      const std::string positions = integers(body_.of(operands[0]).range.joined(i32_range));
      return converted(type(value), positions,
                       formatted("bounded<{}>({}, {})", instruction.immediate,
                                 signature_.grid(instruction.grid()), as(positions, operands[0], copy)));
    }
    case Op::Call: {
      std::vector<std::string> texts = operands_in_lane(value, copy);
      texts[0] = formatted("{}[lane] && {}", mask(copy), texts[0]);
      return by_lanes(value, scalars_.expression(value, texts));
    }
    case Op::Select: return selection(value, copy);
    case Op::Convert:
      if (instruction.type == Type::Int && is_real(body_[operands[0]].type))
        return converted(type(value), vector("i64"), formatted("to_integer({})", name(operands[0], copy)));
      return as(type(value), operands[0], copy);
    case Op::Threshold: return formatted("chance_threshold({})", name(inputs_of(value)[0], copy));
    case Op::WordsNormal: output_.headers.insert("functions_cpu.hpp"); [[fallthrough]];
    case Op::WordsUniform:
      return formatted("{}({})", function_of(instruction.op, true), halves(operands[0], copy));
    default: break;
  }
  if (instruction.op >= Op::DrawChance) return draw(value, copy);
  const Type operand_type = body_[operands[0]].type;
  return operand_type == Type::Bool  ? logic(value, copy)
         : operand_type == Type::Int ? integer(value, copy)
                                     : real(value, copy);
}

// The vector that loads of a field give, and that its stores take.
std::string VectorOperations::cells_of(FieldId field) {
  const ScalarType& type = program_[field].type;
  return vector(signature_.is_on_planes(field)       ? "i32"
                : type.kind == ScalarType::Kind::F16 ? "f32"
                                                     : stored_type(type));
}

std::string VectorOperations::load(Value value, int copy) {
  const Instruction& instruction = body_[value];
  const FieldId field = instruction.field();
  const auto cells = [&](const std::string& text) {
    return cells_of(field) == type(value) ? text : result(value, text);
  };
  if (const auto near = near_.find(value); near != near_.end()) {
    const auto& [box, element, offsets] = near->second;
    if (!Windows::needs_one(box)) {
      const auto& [x, y, z] = box.along;
      reach_ = reach_.joined(x);
      return cells(formatted(
          "read_near<lanes, {}, is_inner>({}, {}, {}, {}, {}{})", x.low, signature_.input(field),
          grid_of(field), box.elements.low, row(field, y.low, z.low), x_of(copy),
          x.low == 0 && y.low == 0 && z.low == 0 ? "" : signature_.outside(field, box.elements.low)));
    }
    const std::string dx = total(offsets[0]);
    return cells(formatted("{}.template read<lanes>({}, i64({}){}, {}, {})", windows_.open(field, box),
                           total(element), x_of(copy), dx == "0" ? "" : " + " + dx, total(offsets[1]),
                           total(offsets[2])));
  }
  std::vector<std::string> texts = operands_in_lane(value, copy);
  const Value x = instruction.operands[1];
  if (!varies(x) || std::ranges::count_if(instruction.operands, [&](Value one) { return varies(one); }) > 1) {
    loads_from_many_rows_.insert(value);
    return by_lanes(value, read_text(signature_, body_, value, texts));
  }
  texts[1] = as(integers(body_.of(x).range.joined(i32_range)), x, copy);
  return cells(read_text(signature_, body_, value, texts));
}

std::string VectorOperations::table_name(VariableId id) const {
  return identifier(program_[id].name, id.index) + "_table";
}

std::string VectorOperations::get(Value value, int copy) {
  const VariableId id = body_[value].variable();
  const Value index = body_[value].operands[0];
  if (program_[id].kind != Variable::Kind::Local &&
      body_.of(index).range.within(0, program_[id].length() - 1)) {
    tables_.insert(id);
    vector(stored_type(program_[id].type));
    return result(value, formatted("{}[{}]", table_name(id), as(lanes_for(index), index, copy)));
  }
  if (!divergence_.varies(id)) return by_lanes(value, copy);
  if (program_[id].shape.empty()) return converted(type(value), type(id), variable(id, copy));
  const std::string element = formatted("{}[{}]", variable(id, copy), in_lane(index, copy));
  return varies(index) ? by_lanes(value, element + "[lane]") : result(value, element);
}

std::string VectorOperations::arm(Value select, int operand, int copy) {
  return halves_[select.index] ? halves(body_[select].operands[operand], copy)
                               : Packs::arm(select, operand, copy);
}

std::string VectorOperations::selection(Value value, int copy) {
  const Value condition = body_[value].operands[0];
  const std::string yes = arm(value, 1, copy), no = arm(value, 2, copy);
  if (!varies(condition)) return formatted("{} ? {} : {}", scalars_(condition), yes, no);
  return formatted("blend({}, {}, {})", name(condition, copy), yes, no);
}

std::string VectorOperations::logic(Value value, int copy) {
  const Op op = body_[value].op;
  const std::string a = as(type(value), body_[value].operands[0], copy),
                    b = as(type(value), body_[value].operands.back(), copy);
  if (op == Op::Not) return "~" + a;
  if (op == Op::Equal) return formatted("~({} ^ {})", a, b);
  return formatted("{} {} {}", a, op == Op::NotEqual ? "^" : symbol_of(op), b);
}

std::string VectorOperations::real(Value value, int copy) {
  const Instruction& instruction = body_[value];
  const Op op = instruction.op;
  if (op >= Op::Rgb) return by_lanes(value, copy);
  if (op >= Op::Exp) output_.headers.insert("functions_cpu.hpp");
  std::vector<std::string> texts;
  texts.reserve(instruction.operands.size());
  for (const Value operand : instruction.operands)
    texts.push_back(symbol_of(op) != nullptr ? name(operand, copy) : as(lanes_for(operand), operand, copy));
  const std::string text = scalars_.expression(value, texts);
  return is_comparison(op) ? formatted("convert<{}>({})", type(value), text) : text;
}

// It is done in lanes that hold the operands and the result, or their low 32 bits where those are enough.
std::string VectorOperations::integer(Value value, int copy) {
  const Instruction& instruction = body_[value];
  const Op op = instruction.op;
  const Value first = instruction.operands[0], last = instruction.operands.back();
  if (op == Op::IntegerLog2 || op >= Op::Substream) return by_lanes(value, copy);
  const Range own = body_.of(value).range, second = body_.of(last).range;
  Range all = own.joined(body_.of(first).range).joined(second);
  const bool is_shift = op == Op::ShiftLeft || op == Op::ShiftRight,
             is_division = op == Op::FloorDivide || op == Op::Modulo;
  const bool has_constant_divisor =
      is_division && body_[last].op == Op::Constant && second.low > 0 && fits_32_bits(all);
  if (is_shift) all = second.within(0, 31) ? all.joined({0, std::int64_t(1) << second.high}) : Range();
  if ((is_division && !has_constant_divisor) || (op == Op::Popcount && second.low < 0)) all = Range();
  const bool is_truncated = is_modular_[value.index] && !fits_32_bits(all);
  const std::string lanes = is_truncated ? vector(op == Op::WrapSigned ? "i32" : "u32") : integers(all),
                    a = as(lanes, first, copy);
  // One number for all lanes makes for a quicker shift or division.
  const std::string b = (is_shift && !varies(last)) || has_constant_divisor
                            ? formatted("Lane<{}>({})", lanes, scalars_(last))
                            : as(lanes, last, copy);
  std::string text;
  if (is_shift && !second.within(0, 63))
    text = formatted("{} {} ({} & 63)", a, symbol_of(op), b);
  else if (is_division || op == Op::Min || op == Op::Max)
    text = formatted("{}({}, {})", function_of(op, true), a, b);
  else if (own.is_full() && !is_truncated && (op == Op::Add || op == Op::Subtract || op == Op::Multiply))
    text = formatted("vi64(Unsigned<vi64>({}) {} Unsigned<vi64>({}))", a, symbol_of(op), b);
  else if (symbol_of(op) != nullptr)
    text = formatted("{} {} {}", a, symbol_of(op), b);
  else if (op == Op::ClampIndex)
    text = formatted("minimum(maximum({0}, splat<{1}>({2})), splat<{1}>({3}))", a, lanes, own.low, own.high);
  else if (op == Op::WrapSigned)
    text = formatted("wrap_signed({}, {})", a, instruction.immediate);
  else
    text = formatted("{}({})",
                     op == Op::Not      ? "~"
                     : op == Op::Negate ? "negated"
                     : op == Op::Abs    ? "absolute"
                                        : function_of(op, true),
                     a);
  return converted(type(value), lanes, text);
}

std::string VectorOperations::draw(Value value, int copy) {
  const Instruction& instruction = body_[value];
  const Op op = instruction.op;
  const std::vector<Value>& operands = instruction.operands;
  vector("u32");
  if (const std::optional<int> n = draws_.number_of(value)) {
    uses_shared_draws_ = needs_packets_ = true;
    const std::string place = x_of(copy) + " - chunk.first";
    if (op == Op::DrawChance)
      return formatted("convert<Mask>(is_below<{}>(drawn, {}, {}))", *n, place, halves(operands[1], copy));
    return result(value,
                  formatted("load<lanes>(&drawn.digits[{}][{}]){}", *n, place,
                            op == Op::DrawBelow ? "" : formatted(" >> {}", 32 - instruction.immediate)));
  }
  const bool takes_vectors =
      !varies(operands[0]) && (op != Op::DrawBelow || !varies(operands[1])) && instruction.immediate < 32;
  std::vector<std::string> texts = operands_in_lane(value, copy);
  if (op == Op::DrawDigits) texts.push_back(std::to_string(instruction.immediate));
  if (op == Op::DrawChance && takes_vectors) texts[1] = halves(operands[1], copy);
  texts.insert(texts.begin() + 1, {x_of(copy) + (takes_vectors ? "" : " + lane"), "y", "z"});
  if (!takes_vectors) return by_lanes(value, formatted("{}({})", name_of(op), joined(texts, ", ")));
  const std::string call = formatted("{}<lanes>({})", name_of(op), joined(texts, ", "));
  return op == Op::DrawWords ? call : formatted("convert<{}>({})", type(value), call);
}

std::string VectorOperations::has_trip(Value loop, const std::string& trip, int copy) {
  const Value first = body_[loop].operands[0], last = body_[loop].operands[1];
  const std::string lanes = integers(body_.of(first).range.joined(body_.of(last).range));
  return formatted("convert<Mask>(has_trip({}, {}, {}))", as(lanes, first, copy), as(lanes, last, copy),
                   trip);
}

void VectorOperations::write_effect(Writer& out, Value effect) {
  const Instruction& instruction = body_[effect];
  for (int copy = 0; copy < copies_; ++copy) {
    if (instruction.op == Op::Store) {
      const FieldId field = instruction.field();
      needs_packets_ |= signature_.is_on_planes(field);
      out.line("write<is_inner>({}, grid(a), {}, chunk.row, {}, {});", signature_.output(field),
               scalars_(instruction.operands[0]), x_of(copy),
               as(cells_of(field), stored_value(program_, body_, instruction), copy));
      continue;
    }
    const std::vector<std::string> texts = operands_in_lane(effect, copy);
    out.line("for_lanes({}, [&](int lane) {{ {}; }});", mask(copy),
             instruction.op == Op::Set
                 ? formatted("{}[{}][lane] = {}", variable(instruction.variable(), copy), texts[0], texts[1])
                 : link_write_text(signature_, body_, effect, texts, claims_,
                                   formatted("chunk.row, {} + lane", x_of(copy))));
  }
}

std::string VectorOperations::row(FieldId field, std::int64_t dy, std::int64_t dz) {
  if (dy == 0 && dz == 0) return "chunk.row";
  return rows_
      .try_emplace(formatted("row_beside({}, chunk, {}, {})", grid_of(field), dy, dz),
                   formatted("row{}", rows_.size()))
      .first->second;
}

std::string VectorOperations::grid_of(FieldId field) { return signature_.grid(program_[field].grid); }
std::string VectorOperations::x_of(int copy) { return copy == 0 ? "x" : formatted("x + {} * lanes", copy); }

}  // namespace gcac::codegen
