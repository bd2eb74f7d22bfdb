#include "compiler/codegen/kernel_signature.hpp"

#include <algorithm>

namespace gcac::codegen {
namespace {

// A launch takes 4096 bytes of arguments, and an argument is at most a Shape.
constexpr int launch_words = 500, argument_words = 6;

// An extent's own name has its grid's in it, which would make equal kernels differ.
std::string name_in_kernels(const Program& program, VariableId id) {
  const auto has_it = [id](const Grid& grid) { return std::ranges::count(grid.extents, id) > 0; };
  return program[id].kind == Variable::Kind::Derived && std::ranges::any_of(program.grids, has_it)
             ? "extent"
             : program[id].name;
}

}  // namespace

void KernelSignature::use_rule(int rule) {
  rule_ = rule;
  while (hosts_.size() <= rule_) hosts_.push_back({passes::Simplifier(context(), {})});
}

bool KernelSignature::is_given(const passes::Body& body, Value value) const {
  return body.of(value).is_uniform();
}

Value KernelSignature::to_host(const passes::Body& body, Value value) {
  std::vector<Value> moved;
  Code part = passes::slice(body.code, {value});
  for (Instruction& instruction : part.instructions) {
    for (Value& operand : instruction.operands) operand = moved[operand.index];
    moved.push_back(hosts_[rule_].code.add(std::move(instruction)));
  }
  return moved.back();
}

std::string KernelSignature::uniform(Value on_host) {
  Host& host = hosts_[rule_];
  const auto found = std::ranges::find_if(
      host.uniforms, [&](const Uniform& one) { return one.value == on_host && !one.is_apart; });
  if (found != host.uniforms.end()) return "u." + found->name;
  const Instruction& instruction = host.code[on_host];
  const Program& program = context().program;
  std::string name = instruction.name;
  if (name.empty())
    name = instruction.op == Op::Get        ? name_in_kernels(program, instruction.variable())
           : instruction.op == Op::LoadNear ? program[instruction.field()].name
                                            : gcac::name_of(instruction.op);
  host.uniforms.push_back({on_host, value_type(instruction.type, host.code.of(on_host).range),
                           identifier(name, uniform_count_++)});
  return "u." + host.uniforms.back().name;
}

std::string KernelSignature::given(const passes::Body& body, Value value) {
  return uniform(to_host(body, value));
}

void KernelSignature::given_apart(const passes::Body& body, Value value) {
  hosts_[rule_].uniforms.push_back(
      {to_host(body, value), "i64", identifier("place", uniform_count_++), true});
}

std::string KernelSignature::slot(std::string_view name) {
  Host& host = hosts_[rule_];
  return "u." +
         host.uniforms
             .emplace_back(Uniform{host.code.integer(0), "i64", identifier(name, uniform_count_++), true})
             .name;
}

std::string KernelSignature::default_of(FieldId field, std::int64_t element) {
  passes::Simplifier& code = hosts_[rule_].code;
  const Value value = code.add(Op::Get, {code.integer(element)}, context().program[field].initial.index);
  return code.constant_value(value) ? literal(code[value].type, code[value].immediate) : uniform(value);
}

std::string KernelSignature::outside(FieldId field, std::optional<std::int64_t> element,
                                     const std::string& element_text) {
  const Program& program = context().program;
  if (std::ranges::count(program[program[field].grid].boundaries, Boundary::Fixed) == 0) return "";
  if (element) return ", " + default_of(field, *element);
  return formatted(", {}[{}]", table(program[field].initial), element_text);
}

void KernelSignature::assign_uniform_fields(const passes::Body& body) {
  for (Instruction store : body.code.instructions) {
    if (store.op != Op::Store || !context().uniform_fields[store.target]) continue;
    for (Value& operand : store.operands) operand = to_host(body, operand);
    hosts_[rule_].stores.push_back(std::move(store));
  }
}

std::string KernelSignature::table(VariableId variable) {
  // The runtime knows nothing of a constant table that a pass made, so that is in the source.
  if (variable.index >= std::ssize(unit_.program.variables) && !context().formulas.contains(variable))
    return identifier("made_table", variable.index);
  return member(Argument::Kind::Table, variable.index);
}

std::string KernelSignature::field_name(FieldId field) {
  return identifier(context().program[field].name,
                    field_numbers_.try_emplace(field, field_numbers_.size()).first->second);
}

std::string KernelSignature::grid_type(GridId id) const {
  const Grid& grid = context().program[id];
  constexpr const char* names[] = {"Wrap", "Fixed", "Clamp", "Mirror"};
  const auto along = [&](int axis) { return names[axis < grid.rank ? int(grid.boundaries[axis]) : 0]; };
  return formatted("Grid<{}, Boundary::{}, Boundary::{}, Boundary::{}>", grid.rank, along(0), along(1),
                   along(2));
}

std::string KernelSignature::member(Argument::Kind kind, std::int32_t target) {
  const Argument argument{kind, target};
  const auto index = std::ranges::find(arguments_, argument) - arguments_.begin();
  if (index == std::ssize(arguments_)) {
    arguments_.push_back(argument);
    argument_names_.push_back(new_name(argument));
  }
  return "a." + argument_names_[index];
}

std::string KernelSignature::new_name(const Argument& argument) {
  const Program& program = context().program;
  switch (argument.kind) {
    case Argument::Kind::Shape: return formatted("grid{}", grid_count_++);
    case Argument::Kind::Table:
      return identifier(program.variables[argument.target].name, argument.target) + "_table";
    case Argument::Kind::Input: return field_name({argument.target});
    case Argument::Kind::Output: return field_name({argument.target}) + "_next";
    default: return field_name({argument.target}) + "_claims";
  }
}

std::string KernelSignature::type_of(const Argument& argument) const {
  const Program& program = context().program;
  if (argument.kind == Argument::Kind::Shape) return grid_type({argument.target});
  if (argument.kind == Argument::Kind::Table)
    return formatted("const {}*", stored_type(program.variables[argument.target].type));
  if (argument.kind == Argument::Kind::Claims) return "Array<u64>";
  const Storage& storage = schedule_.storage[argument.target];
  if (storage.kind == Storage::Kind::Planes)
    return formatted("Planes<{}, {}>", storage.bits, storage.low < 0);
  return formatted("Array<{}>", stored_type(program.fields[argument.target].type));
}

int KernelSignature::step_words() const { return std::max(1, uniform_count_); }

int KernelSignature::steps_that_fit() const {
  int words = launch_words;
  for (const Argument& argument : arguments_)
    words -= argument.kind == Argument::Kind::Shape ? argument_words : 1;
  return std::max(0, words) / step_words();
}

Kernel KernelSignature::kernel(Writer& code, const std::string& name, int steps, int threads,
                               const std::string& call, int least_blocks) const {
  const bool fits = steps > 0 && steps <= steps_that_fit();
  code.blank();
  code.line("GCAC_KERNEL({}, ArgumentsFor<{}>, {}) {{ return {}(a, GCAC_SHARE); }}", name, fits ? steps : 0,
            least_blocks == 0 ? std::to_string(threads) : formatted("{}, {}", threads, least_blocks), call);
  return {name, arguments_, step_words(), steps, fits};
}

std::vector<Code> KernelSignature::host_code() {
  std::vector<Code> codes;
  for (Host& host : hosts_) {
    for (const Instruction& store : host.stores) host.code.add(store);
    std::vector<Value> results;
    results.reserve(host.uniforms.size());
    for (const Uniform& uniform : host.uniforms) results.push_back(uniform.value);
    codes.push_back(host.code.finish(results).code);
  }
  return codes;
}

void KernelSignature::write(Writer& out, const std::string& name, const Writer& code) const {
  out.line("inline namespace {} {{", name);
  out.blank();
  out.open("struct alignas(8) Uniforms");
  for (const Host& host : hosts_)
    for (const Uniform& uniform : host.uniforms) out.line("alignas(8) {} {};", uniform.type, uniform.name);
  out.close(";");
  out.blank();
  out.line("template <int Count>");
  out.open("struct ArgumentsFor");
  for (std::size_t n = 0; n < arguments_.size(); ++n)
    out.line("{} {};", type_of(arguments_[n]), argument_names_[n]);
  out.line("Job job;");
  out.line("Steps<Uniforms, Count> steps;");
  out.close(";");
  out.blank();
  out.append(code);
  out.blank();
  out.line("}}  // namespace {}", name);
  out.blank();
}

}  // namespace gcac::codegen
