// The general strategy for fields of single bytes: a thread's 16 cells, as four words of four.

#include <algorithm>

#include "compiler/codegen/kernels.hpp"
#include "runtime/prelude/layout.hpp"

namespace gcac::codegen {
namespace {

using strategy::ByteRule;

class BytesWriter {
 public:
  BytesWriter(KernelSignature& signature, const ByteRule& rule)
      : signature_(signature), rule_(rule), body_(rule.body), scalars_(signature, body_) {
    scalars_.stands_alone = [this](Value value) { return is_packed(value) || is_pair(value); };
    scalars_.special = [this](Value value) {
      // An unsigned index takes less of the logic unit to widen.
      if (const Instruction& get = body_[value]; get.op == Op::Get)
        return formatted("{}[u32({})]", signature_.table(get.variable()), scalars_(get.operands[0]));
      if (is_pair(value))
        return formatted("pair_of({}, {}, k)", word(body_[value].operands[0]),
                         word(body_[body_[value].operands[1]].operands[0]));
      return is_packed(value) ? formatted("byte_of({}, k)", word(value)) : "";
    };
    for (Value at{0}; at.index < body_.code.size(); ++at.index) {
      if (is_packed(at)) packed_.push_back(at);
      if (body_[at].op == Op::Store && !signature.context().uniform_fields[body_[at].target])
        stores_.push_back(at);
    }
  }

  void write(Writer& out) {
    Coordinates whole = {};
    for (const auto& [row, reach] : rule_.windows) {
      const auto [field, element, dy, dz] = row;
      // An inner group reads whole quads beside it.
      whole = {std::max<std::int64_t>(whole[0], reach.west + reach.east > 0 ? prelude::quad_cells : 0),
               std::max(whole[1], std::abs(dy)), std::max(whole[2], std::abs(dz))};
    }
    out.open("struct Own");
    out.line("static constexpr int reach[3] = {{{}, {}, {}}}, width = group_cells;", whole[0], whole[1],
             whole[2]);
    out.line("static GCAC_INLINE auto& grid(const auto& a) {{ return {}; }}", signature_.grid(body_.grid));
    out.open("static GCAC_INLINE void store(const auto& a, const auto& at)");
    out.line("if (at.count <= 0) return;");
    out.line("[[maybe_unused]] const Uniforms& u = a.steps[0];");
    out.line("[[maybe_unused]] const i32 y = at.y, z = at.z;");
    write_sources(out);
    for (const Value store : stores_) out.line("Quad<u32> {} = {{}};", next(store));
    out.line("GCAC_UNROLL");
    out.open("for (int q = 0; q < 4; ++q)");
    write_quad(out);
    out.close();
    for (const Value store : stores_)
      out.line("store_group({}, grid(a), at, {}, {});", signature_.output(body_[store].field()),
               scalars_(body_[store].operands[0]), next(store));
    out.close();
    out.close(";");
  }

 private:
  bool is_packed(Value value) const { return rule_.packed[value.index]; }
  // Whether it is one packed value plus 256 times another, as a table's index may be.
  bool is_pair(Value value) const {
    const Instruction& sum = body_[value];
    if (is_packed(value) || sum.op != Op::Add || !is_packed(sum.operands[0])) return false;
    const Instruction& high = body_[sum.operands[1]];
    return high.op == Op::Multiply && is_packed(high.operands[0]) &&
           body_.of(high.operands[0]).range.within(0, 127) &&
           body_.of(high.operands[1]).range == passes::Range{256, 256};
  }
  ByteRule::Row row_of(const Instruction& load) const {
    return {load.field(), load.immediate, body_.offset(load)[1], body_.offset(load)[2]};
  }
  static std::string next(Value store) { return identifier("next", store.index); }
  std::string window(const ByteRule::Row& row) const {
    return identifier("window", std::distance(rule_.windows.begin(), rule_.windows.find(row)));
  }
  std::string word(Value value) {
    return is_packed(value) ? scalars_(value) + "_bytes" : formatted("repeated({})", scalars_(value));
  }

  // What the group's quads share: cells, draws, and values that are the same along the row.
  void write_sources(Writer& out) {
    for (const auto& [row, reach] : rule_.windows) {
      const auto [field, element, dy, dz] = row;
      out.line("const Window {} = read_window<{}, {}, {}, {}>({}, grid(a), at, {}{});", window(row),
               reach.west, reach.east, dy, dz, signature_.input(field), element,
               signature_.outside(field, element));
    }
    std::vector<Value> shared;
    for (const Value value : packed_)
      std::ranges::copy_if(body_[value].operands, std::back_inserter(shared),
                           [&](Value operand) { return !is_packed(operand); });
    scalars_.write(out, shared);
    for (const Value draw : packed_)
      if (body_[draw].op == Op::DrawDigits)
        out.line("const Quad<u32> {} = draw_for_group<{}>({}, at);",
                 identifier("drawn", draw.index) + "_quads", body_[draw].immediate,
                 scalars_(body_[draw].operands[0]));
  }

  void write_quad(Writer& out) {
    for (const Value value : packed_) out.line("const u32 {} = {};", word(value), expression(value));
    std::vector<Value> singles;
    for (const Value store : stores_) {
      const Value value = body_[store].operands[1];
      if (is_packed(value))
        out.line("{}.cell[q] = {};", next(store), word(value));
      else
        singles.push_back(value);
    }
    if (singles.empty()) return;
    out.line("GCAC_UNROLL");
    out.open("for (int k = 0; k < 4; ++k)");
    // Even beyond the row's end, x must stay in the range that the rule's code relies on.
    const std::int64_t widest =
        signature_.context().variables[signature_.context().program[body_.grid].extents[0].index].high;
    out.line("[[maybe_unused]] const i32 x = {};",
             widest % prelude::group_cells == 0 ? "at.x + 4 * q + k"
                                                : formatted("minimum(at.x + 4 * q + k, {})", widest - 1));
    scalars_.write(out, singles);
    for (const Value store : stores_)
      if (const Value value = body_[store].operands[1]; !is_packed(value))
        out.line("{}.cell[q] += u32({}) << 8 * k;", next(store), scalars_(value));
    out.close();
  }

  std::string selection(Value condition, Value yes, Value no) {
    if (is_packed(condition))
      return formatted("bytes_chosen({}, {}, {})", word(condition), word(yes), word(no));
    const auto is_load = [&](Value value) { return is_packed(value) && body_[value].op == Op::LoadNear; };
    if (is_load(yes) && is_load(no) && row_of(body_[yes]) == row_of(body_[no]))
      if (const auto first = body_.offset(body_[yes])[0], second = body_.offset(body_[no])[0];
          first * second >= 0)
        return formatted("{}.quad(q, {}, {}, {})", window(row_of(body_[yes])), scalars_(condition), first,
                         second);
    return formatted("{} ? {} : {}", scalars_(condition), word(yes), word(no));
  }

  std::string expression(Value value) {
    const Instruction& instruction = body_[value];
    const Op op = instruction.op;
    if (op == Op::LoadNear)
      return formatted("{}.quad(q, {})", window(row_of(instruction)), body_.offset(instruction)[0]);
    if (op == Op::Select)
      return selection(instruction.operands[0], instruction.operands[1], instruction.operands[2]);
    if (op == Op::DrawDigits) return identifier("drawn", value.index) + "_quads.cell[q]";
    const Value first = instruction.operands[0], last = instruction.operands.back();
    const std::string a = word(first), b = word(last);
    // The operand that is not packed, and the other, where there is one.
    const std::string shared = scalars_(is_packed(first) ? last : first), other = is_packed(first) ? a : b;
    switch (op) {
      case Op::Add: return formatted("{} + {}", a, b);
      case Op::Subtract: return formatted("{} - {}", a, b);
      case Op::Multiply: return formatted("{} * {}", other, shared);
      case Op::And:
        if (is_packed(first) && is_packed(last)) return formatted("{} & {}", a, b);
        return formatted("{} & repeated(u8({}))", other, shared);
      case Op::Or: return formatted("{} | {}", a, b);
      case Op::Xor: return formatted("{} ^ {}", a, b);
      case Op::Not: return a + " ^ repeated(1)";
      case Op::ShiftLeft: return formatted("{} << {}", a, shared);
      case Op::ShiftRight: return formatted("bytes_shifted_right({}, {})", a, shared);
      case Op::Equal: return formatted("bytes_at_most({} ^ {}, 0)", a, b);
      case Op::NotEqual: return formatted("bytes_less(0, {} ^ {})", a, b);
      case Op::Less: return formatted("bytes_less({}, {})", a, b);
      case Op::LessEqual: return formatted("bytes_at_most({}, {})", a, b);
      case Op::Min: return formatted("bytes_chosen(bytes_less({0}, {1}), {0}, {1})", a, b);
      case Op::Max: return formatted("bytes_chosen(bytes_less({0}, {1}), {1}, {0})", a, b);
      default: return word(first);
    }
  }

  KernelSignature& signature_;
  const ByteRule& rule_;
  const passes::Body& body_;
  Scalars scalars_;
  std::vector<Value> packed_, stores_;
};

}  // namespace

void write_bytes(Writer& code, KernelSignature& signature, const ByteRule& rule) {
  BytesWriter(signature, rule).write(code);
}

}  // namespace gcac::codegen
