#include <algorithm>

#include "compiler/codegen/kernels.hpp"
#include "runtime/engine/launches.hpp"

namespace gcac::codegen {
namespace {

// Enough for all the steps of a bitonic sort that stay within a warp.
constexpr int most_exchange_steps = 72;

class ExchangeWriter {
 public:
  ExchangeWriter(Output& output, const strategy::ExchangeChain& chain)
      : output_(output),
        chain_(chain),
        body_(output.schedule.rules[chain.rule.index].body),
        signature_(output.signature()),
        scalars_(signature_, body_) {
    scalars_.special = [this](Value value) { return special(value); };
    scalars_.stands_alone = [this](Value value) {
      return chain_.partner_loads.contains(value) || chain_.side_tests.contains(value);
    };
  }

  Chain write() {
    // The runtime replaces the first uniform, so the rule's own uses of the distance get another.
    signature_.given_apart(body_, chain_.distance);
    code_.open("struct Rule");
    code_.line("static constexpr int bits = {};", chain_.thread_bits);
    code_.line("static GCAC_INLINE auto& grid(const auto& a) {{ return {}; }}", signature_.grid(body_.grid));
    write_cell();
    code_.line("static GCAC_INLINE i64 tested_bits(const Uniforms& u) {{ return {}; }}", tested_bits());
    code_.blank();
    code_.open(
        "static GCAC_INLINE Cell advance(const auto& a, const Uniforms& u, i32 x, i32 y, i32 z, bool "
        "is_upper, "
        "const Cell& own, const Cell& partner)");
    code_.line("Cell next = own;");
    scalars_.write(code_, stores());
    code_.line("return next;");
    code_.close();
    code_.close(";");

    const std::string name = output_.name_of("exchange", chain_.rule);
    const int steps = std::clamp(signature_.steps_that_fit(), 1, most_exchange_steps);
    Chain plan{
        .rules = {chain_.rule},
        .written = {chain_.written.begin(), chain_.written.end()},
        .passes = {signature_.kernel(code_, name + "_pass", steps, exchange_threads, "exchange<Rule>")},
        .form = ExchangePlan{chain_.thread_bits}};
    output_.add(signature_, name, code_);
    plan.uniforms = signature_.host_code();
    output_.headers.insert("exchanges.hpp");
    return plan;
  }

 private:
  template <class Line>
  void for_each_element(const std::set<FieldId>& fields, Line line) {
    for (const FieldId field : fields)
      for (std::int64_t element = 0; element < signature_.context().program[field].length(); ++element)
        line(field, element, formatted("cell.{}[{}]", signature_.field_name(field), element));
  }

  void write_cell() {
    const Program& program = signature_.context().program;
    code_.open("struct Cell");
    for (const FieldId field : chain_.fields)
      code_.line("{} {}[{}];",
                 value_type(program[field].type.computed(), signature_.context().fields[field.index]),
                 signature_.field_name(field), program[field].length());
    code_.close(";");
    code_.open("static GCAC_INLINE Cell load(const auto& a, i64 row, i32 x)");
    code_.line("Cell cell;");
    for_each_element(chain_.fields, [&](FieldId field, std::int64_t element, const std::string& member) {
      code_.line("{} = {}.get(grid(a), {}, row, x);", member, signature_.input(field), element);
    });
    code_.line("return cell;");
    code_.close();
    code_.open("static GCAC_INLINE void store(const auto& a, i64 row, i32 x, const Cell& cell)");
    for_each_element(chain_.written, [&](FieldId field, std::int64_t element, const std::string& member) {
      code_.line("{0}.data[{0}.index(grid(a), {1}, row, x)] = {2};", signature_.output(field), element,
                 member);
    });
    code_.close();
    code_.open("static GCAC_INLINE Cell shuffled(Cell cell, int distance)");
    for_each_element(chain_.written,
                     [&](FieldId /*field*/, std::int64_t /*element*/, const std::string& member) {
                       code_.line("{0} = across_lanes({0}, distance);", member);
                     });
    code_.line("return cell;");
    code_.close();
  }

  bool is_x(Value value) const { return body_[value].op == Op::Coordinate && body_[value].immediate == 0; }

  // The masks that x goes through, or every bit if it is used in any other way.
  std::string tested_bits() {
    const std::vector<bool> needed = scalars_.needed_by(stores());
    std::string masks = "0";
    for (Value at{0}; at.index < body_.code.size(); ++at.index) {
      const std::vector<Value>& operands = body_[at].operands;
      const auto x = std::ranges::find_if(operands, [&](Value operand) { return is_x(operand); });
      if (!needed[at.index] || scalars_.stands_alone(at) || x == operands.end()) continue;
      const Value mask = x == operands.begin() ? operands.back() : operands.front();
      if (body_[at].op != Op::And || !body_.of(mask).is_uniform()) return "-1";
      masks += " | " + scalars_(mask);
    }
    return masks;
  }

  std::vector<Value> stores() const {
    std::vector<Value> found;
    for (Value at{0}; at.index < body_.code.size(); ++at.index)
      if (body_[at].op == Op::Store && chain_.written.contains(body_[at].field())) found.push_back(at);
    return found;
  }

  std::string special(Value value) {
    const Instruction& instruction = body_[value];
    const auto member = [&](std::string_view cell, const std::string& element) {
      return formatted("{}.{}[{}]", cell, signature_.field_name(instruction.field()), element);
    };
    if (chain_.side_tests.contains(value)) return chain_.side_tests.at(value) ? "is_upper" : "!is_upper";
    if (chain_.partner_loads.contains(value)) return member("partner", scalars_(instruction.operands[0]));
    switch (instruction.op) {
      case Op::LoadNear: return member("own", std::to_string(instruction.immediate));
      case Op::Load: return read_text(signature_, body_, value, scalars_.operands(value));
      case Op::Store:
        return formatted("{} = {}", member("next", scalars_(instruction.operands[0])),
                         scalars_(instruction.operands[1]));
      default: return "";
    }
  }

  Output& output_;
  const strategy::ExchangeChain& chain_;
  const passes::Body& body_;
  KernelSignature signature_;
  Scalars scalars_;
  Writer code_;
};

}  // namespace

Chain write_exchanges(Output& output, const strategy::ExchangeChain& chain) {
  return ExchangeWriter(output, chain).write();
}

}  // namespace gcac::codegen
