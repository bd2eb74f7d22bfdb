#include "compiler/codegen/function.hpp"

#include <limits>
#include <set>

#include "compiler/codegen/scalars.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/passes/loops.hpp"
#include "runtime/support/error.hpp"

namespace gcac::codegen {
namespace {

// With no host to ask, everything is computed in place. Constant tables are part of the source.
class OwnInputs final : public Inputs {
 public:
  OwnInputs(const ir::Unit& unit, const passes::Context& context, VariableId argument, const State& state)
      : unit_(unit), context_(context), argument_(argument), state_(state) {}

  const ir::Unit& unit() const override { return unit_; }
  const passes::Context& context() const override { return context_; }
  bool is_given(const passes::Body& /*body*/, Value /*value*/) const override { return false; }
  std::string given(const passes::Body& /*body*/, Value /*value*/) override {
    throw std::logic_error("a lone function is given nothing");
  }
  std::string grid(GridId /*grid*/) override { throw std::logic_error("a function reads no grid"); }

  std::string table(VariableId id) override {
    if (id == argument_) return "argument";
    const Variable& variable = context_.program[id];
    std::string name = identifier(variable.name, id.index) + "_table";
    if (!declared_.insert(id).second) return name;
    if (variable.kind == Variable::Kind::Constant)
      write_out(variable, name);
    else
      add_data(variable.type, state_[id], name);
    return name;
  }

  Writer tables;
  std::vector<std::byte> data;

 private:
  void write_out(const Variable& constant, const std::string& name) {
    std::vector<std::string> entries;
    entries.reserve(constant.values.size());
    for (const Bits value : constant.values) entries.push_back(literal(constant.type.computed(), value));
    tables.line("static const {} {}[] = {{{}}};", stored_type(constant.type), name, joined(entries, ", "));
  }

  void add_data(const ScalarType& type, const std::vector<Bits>& values, const std::string& name) {
    data.resize((data.size() + type.bytes() - 1) / type.bytes() * type.bytes());
    tables.line("const auto* const {} = reinterpret_cast<const {}*>(data + {});", name, stored_type(type),
                data.size());
    const std::vector<std::byte> bytes = type.store_all(values);
    data.insert(data.end(), bytes.begin(), bytes.end());
  }

  const ir::Unit& unit_;
  const passes::Context& context_;
  VariableId argument_;
  const State& state_;
  std::set<VariableId> declared_;
};

Program with_scalars_fixed(Program program, const State& state) {
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index) {
    Variable& variable = program.variables[id.index];
    const bool is_set_up =
        variable.kind == Variable::Kind::Parameter || variable.kind == Variable::Kind::Derived;
    if (!is_set_up || !variable.shape.empty()) continue;
    variable.kind = Variable::Kind::Constant;
    variable.values = state[id];
  }
  return program;
}

// A kernel cannot stop at a check, so the result tells of it. Those that are sure to hold fold away.
ir::Rule with_checks_in_result(passes::Context& context, ir::Rule rule) {
  if (!rule.body.has(Op::Require)) return rule;
  const VariableId holds = context.add_variable({"holds", Variable::Kind::Local, ScalarType::of(Type::Bool)});
  ir::Builder out(context.program);
  const Value zero = out.integer(0);
  const auto all_hold = [&] { return out.add(Op::Get, {zero}, holds.index); };
  out.add(Op::Set, {zero, out.boolean(true)}, holds.index);
  std::vector<Value> moved;
  for (Instruction one : rule.body.instructions) {
    for (Value& operand : one.operands) operand = moved[operand.index];
    moved.push_back(
        one.op == Op::Require
            ? out.add(Op::Set, {zero, out.add(Op::And, {all_hold(), one.operands[0]})}, holds.index)
            : out.add(std::move(one)));
  }
  const Value result = moved[rule.body.results[0].index];
  const Type type = out[result].type;
  const Value failure = out.constant(type, bits_of(type, -std::numeric_limits<double>::infinity()));
  rule.body = out.finish({out.add(Op::Select, {all_hold(), result, failure})});
  return rule;
}

// Unrolled, a loop over some hundred rows of data takes longer to compile than a whole search to run.
passes::Body flattened(passes::Context& context, const ir::Rule& rule, const State& state) {
  constexpr std::int64_t most_unrolled_rows = 32;
  for (VariableId id{0}; id.index < std::ssize(state.given); ++id.index)
    if (state.given[id.index] && std::ssize(state[id]) > most_unrolled_rows)
      return passes::flatten_up_to(context, rule, most_unrolled_rows);
  return passes::flatten(context, rule);
}

}  // namespace

FunctionCode function_code(const ir::Unit& unit, VariableId argument, const std::string& name,
                           const State& state) {
  passes::Context context(with_scalars_fixed(unit.program, state));
  const passes::Body body = flattened(context, with_checks_in_result(context, unit.rules[0]), state);
  OwnInputs inputs(unit, context, argument, state);
  Scalars scalars(inputs, body);
  Writer lines, out;
  const Value result = body.code.results[0];
  scalars.write(lines, {result});
  lines.line("return {};", scalars(result));
  out.line("template <class Argument>");
  out.open("GCAC_INLINE gcac::prelude::{} {}(const Argument& argument, const gcac::prelude::u8* data)",
           scalars.type(result), name);
  out.line("using namespace gcac::prelude;");
  out.append(inputs.tables);
  out.append(lines);
  out.close();
  return {formatted("{}\n#include \"runtime/prelude/color.hpp\"\n#include \"runtime/prelude/f16.hpp\"\n"
                    "#include \"runtime/prelude/transcendental.hpp\"\n\n{}",
                    unit.imported_source, out.text()),
          std::move(inputs.data)};
}

}  // namespace gcac::codegen
