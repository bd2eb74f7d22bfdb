#include "compiler/codegen/function.hpp"

#include <set>

#include "compiler/codegen/scalars.hpp"
#include "compiler/passes/passes.hpp"
#include "runtime/core/simulation.hpp"
#include "runtime/support/error.hpp"

namespace gcac::codegen {
namespace {

// With no host to ask, everything is computed in place, and tables are part of the source.
class OwnInputs final : public Inputs {
 public:
  OwnInputs(const ir::Unit& unit, const passes::Context& context, VariableId argument)
      : unit_(unit), context_(context), argument_(argument) {}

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
    std::vector<std::string> entries;
    entries.reserve(variable.values.size());
    for (const Bits value : variable.values) entries.push_back(literal(variable.type.computed(), value));
    tables.line("static const {} {}[] = {{{}}};", stored_type(variable.type), name, joined(entries, ", "));
    return name;
  }

  Writer tables;

 private:
  const ir::Unit& unit_;
  const passes::Context& context_;
  VariableId argument_;
  std::set<VariableId> declared_;
};

}  // namespace

std::string function_source(const ir::Unit& unit, VariableId argument, const std::string& name,
                            const std::vector<std::pair<VariableId, Bits>>& parameters) {
  Program program = unit.program;
  const State state = configure(program, parameters, 0);
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index)
    if (Variable& variable = program.variables[id.index];
        variable.kind == Variable::Kind::Parameter || variable.kind == Variable::Kind::Derived) {
      variable.kind = Variable::Kind::Constant;
      variable.values = state[id];
    }
  passes::Context context(program);
  const passes::Body body = passes::flatten(context, unit.rules[0]);
  OwnInputs inputs(unit, context, argument);
  Scalars scalars(inputs, body);
  Writer lines, out;
  const Value result = body.code.results[0];
  scalars.write(lines, {result});
  lines.line("return {};", scalars(result));
  out.line("template <class Argument>");
  out.open("GCAC_INLINE gcac::prelude::{} {}(const Argument& argument)", scalars.type(result), name);
  out.line("using namespace gcac::prelude;");
  out.append(inputs.tables);
  out.append(lines);
  out.close();
  return formatted(
      "{}\n#include \"runtime/prelude/color.hpp\"\n#include \"runtime/prelude/transcendental.hpp\"\n\n{}",
      unit.imported_source, out.text());
}

}  // namespace gcac::codegen
