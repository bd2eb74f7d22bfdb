// The kernel that takes whole steps of many runs: control code, the uniforms of each rule, and calls of the
// rules' own kernels as functions. What is fixed for a run is left to the host.

#include <algorithm>
#include <utility>

#include "compiler/codegen/kernels.hpp"
#include "runtime/engine/launches.hpp"

namespace gcac::codegen {
namespace {

// Beyond these the kernel would be slow to compile, or keep its variables in memory.
constexpr std::size_t most_batch_rules = 64, most_batch_variables = 256;
constexpr std::int32_t most_batch_instructions = 8192;
// Instructions of a thread, for all the turns that lead to a strip's first result.
constexpr double most_cached_instructions = 600;
// The rows of a launch wait in memory.
constexpr std::int64_t most_observed_elements = 64;

class BatchKernelWriter {
 public:
  BatchKernelWriter(Output& output, const Plan& plan)
      : output_(output),
        plan_(plan),
        program_(output.schedule.context.program),
        signature_(output.signature()) {}

  std::optional<BatchPlan> write() {
    Writer control;
    control.open("const auto step = [&]");
    write_code(control, program_.step);
    control.line("return Ending::None;");
    control.close(";");
    control.open("const auto observe = [&](i64* row)");
    write_row(control);
    control.line("return Ending::None;");
    control.close(";");
    control.line("walk(range, head.range, record.head.range, {}, step, observe);", batch_.columns);
    // A record has a fixed length.
    if (std::ranges::any_of(variables_, [&](VariableId id) { return program_[id].is_open; }) ||
        batch_.columns - std::ssize(program_.observe.results) > most_observed_elements)
      return std::nullopt;
    const Writer kernel = kernel_around(control);
    if (called_.size() > most_batch_rules || variables_.size() > most_batch_variables ||
        instructions_ > most_batch_instructions || signature_.steps_that_fit() < 1)
      return std::nullopt;
    signature_.write(output_.writer, "batch", kernel);
    batch_.kernel = {"take_steps", signature_.arguments(), signature_.step_words(), 1, true};
    batch_.constants = signature_.host_code()[0];
    return std::move(batch_);
  }

 private:
  bool is_uniform(FieldId field) const { return plan_.storage[field.index].kind == Storage::Kind::Uniform; }

  std::string variable(VariableId id) {
    variables_.insert(id);
    return (program_[id].shape.empty() ? "" : "record.") + member(id);
  }
  std::string member(VariableId id) const { return variable_name(program_, id); }

  // The copy that holds a field's cells, or the one value of a uniform field.
  std::string now(FieldId field) {
    fields_.insert(field);
    return signature_.field_name(field) + "_now";
  }
  std::string next(FieldId field) {
    written_.insert(field);
    swapped_.insert(field);
    return now(field) + "_next";
  }

  std::string special(Scalars& scalars, const passes::Body& body, Value value) {
    const Instruction& instruction = body[value];
    const auto operand = [&](int n) { return scalars(instruction.operands[n]); };
    const auto draw = [&](std::string_view kind, const std::string& more) {
      return formatted("draw_{}({}, control_cell, control_cell, control_cell{})", kind, operand(0), more);
    };
    switch (instruction.op) {
      case Op::Generation: return "range.generation";
      case Op::Ordinal: return "range.ordinal";
      case Op::DrawChance: return draw("chance", ", " + operand(1));
      case Op::DrawDigits: return draw("digits", formatted(", {}", instruction.immediate));
      case Op::DrawBelow: return draw("below", ", " + operand(1));
      case Op::DrawWords: return draw("words", "");
      case Op::Get:
      case Op::Set:
        return program_[instruction.variable()].may_change() ? access(instruction, scalars.operands(value))
                                                             : "";
      case Op::Load: return load(instruction.field(), scalars.operands(value));
      case Op::LoadNear: return now(instruction.field());
      case Op::Store: return formatted("{} = {}", now(instruction.field()), operand(1));
      case Op::Foreach:
        return rule(instruction.rule()) +
               (instruction.immediate == hidden_foreach ? "()" : "(), ++range.ordinal");
      case Op::Fold:
        return formatted("const {0} {1} = {0}({2}())", scalars.type(value), scalars(value),
                         rule(instruction.rule()));
      case Op::Bin: return formatted("const i64 {} = block.bin({})", scalars(value), operand(1));
      case Op::Stop: return "return Ending::Stop";
      case Op::Require: return formatted("if (!({})) return Ending::Failure", operand(0));
      default: return "";
    }
  }

  std::string access(const Instruction& instruction, const std::vector<std::string>& operands) {
    const bool is_scalar = program_[instruction.variable()].shape.empty();
    std::string place = variable(instruction.variable());
    if (!is_scalar) place += formatted("[{}]", operands[0]);
    if (instruction.op == Op::Get) return place;
    return is_scalar ? formatted("{} = {}", place, operands[1])
                     : formatted("block.assign({}, {})", place, operands[1]);
  }

  std::string load(FieldId field, const std::vector<std::string>& operands) {
    const std::string grid = signature_.grid(program_[field].grid);
    if (is_uniform(field))
      return formatted("{}.holds({}, {}, {}) ? {} : {}", grid, operands[1], operands[2], operands[3],
                       now(field), signature_.default_of(field, 0));
    return formatted("block.seen_by_all(read({}, {}, {}{})){}", now(field), grid, joined(operands, ", "),
                     signature_.outside(field, std::nullopt, operands[0]),
                     plan_.storage[field.index].is_odd ? " * 2 + 1" : "");
  }

  // Returns the texts of the results. What may change within a launch is computed in the kernel, not by the
  // host.
  std::vector<std::string> write_code(Writer& out, const Code& code) {
    passes::Body body{{}, code};
    std::vector<Value> roots = code.results;
    for (Value at{0}; at.index < code.size(); ++at.index) {
      passes::Facts facts = passes::facts_of(signature_.context(), {}, code[at], body.facts);
      if (facts.depends != 0) facts.depends = passes::OnCells;
      body.facts.push_back(facts);
      if (has_effect(code[at].op)) roots.push_back(at);
    }
    instructions_ += code.size();
    Scalars scalars(signature_, body);
    scalars.special = [&](Value value) { return special(scalars, body, value); };
    scalars.write(out, roots);
    std::vector<std::string> results;
    results.reserve(code.results.size());
    for (const Value result : code.results) results.push_back(scalars(result));
    return results;
  }

  void write_row(Writer& out) {
    const std::vector<std::string> scalars = write_code(out, program_.observe);
    for (auto scalar = scalars.begin(); const Observable& observable : program_.observations) {
      const std::int64_t length = observable.array ? program_[observable.array].length() : 1;
      if (observable.array)
        out.line("block.report(row + {}, {}, {});", batch_.columns, variable(observable.array), length);
      else
        out.line("if (block.leads()) row[{}] = to_bits({});", batch_.columns, *scalar++);
      batch_.columns += length;
    }
  }

  // A call of one of the plan's kernels, as Workspace::launch would make it.
  std::string call(const Kernel& kernel, const std::string& job, const std::string& uniforms,
                   const std::string& share, const std::vector<FieldId>& in_place = {}) {
    std::vector<std::string> members;
    for (const auto [kind, target] : kernel.arguments) {
      switch (kind) {
        case Argument::Kind::Shape: members.push_back(signature_.grid({target})); break;
        case Argument::Kind::Claims: members.push_back(signature_.claims({target})); break;
        case Argument::Kind::Table:
          members.push_back(program_.variables[target].may_change() ? "+" + variable({target})
                                                                    : signature_.table({target}));
          break;
        default: {
          const bool is_next =
              kind == Argument::Kind::Output && std::ranges::count(in_place, FieldId{target}) == 0;
          members.push_back(is_next ? next({target}) : now({target}));
        }
      }
    }
    members.push_back(job);
    members.push_back(kernel.steps_inline ? uniforms : "+" + uniforms);
    return formatted("{}(Packed({}), {})", kernel.name, joined(members, ", "), share);
  }

  // Writes the function that does a foreach or a fold, and returns its name.
  std::string rule(RuleId id) {
    const std::string name = output_.name_of("rule", id);
    if (!called_.insert(id).second) return name;
    const RulePlan& rule = plan_.rules[id.index];
    Writer lines;
    if (chain_in_block(plan_, rule) != nullptr)
      write_link_of_chain(lines, rule.chain, id);
    else
      write_cells(lines, rule, id);
    rules_.open("const auto {} = [&]", name);
    rules_.append(lines);
    rules_.close(";");
    return name;
  }

  std::string job_of(RuleId id) {
    batch_.rules.push_back(id);
    return formatted("head.jobs[{}]", batch_.rules.size() - 1);
  }

  void write_cells(Writer& out, const RulePlan& rule, RuleId id) {
    std::vector<std::string> words = write_code(out, rule.uniforms);
    if (rule.fold == RulePlan::Fold::OnHost) return out.line("return {};", words[0]);
    if (rule.kernels.empty()) return;
    for (std::string& word : words) word = formatted("to_bits({})", word);
    out.line("const i64 uniforms[{}] = {{{}}};", rule.kernels[0].step_words, joined(words, ", "));
    const std::string job = job_of(id);
    std::vector<FieldId> in_place;
    for (const FieldWrite& write : rule.writes) {
      const Field& field = program_[write.field];
      const auto all_cells = [&] { return formatted("{}, {}", signature_.grid(field.grid), field.length()); };
      written_.insert(write.field);
      if (write.in_place) in_place.push_back(write.field);
      if (write.copied)
        out.line("block.copy_field({}, {}, {});", next(write.field), now(write.field), all_cells());
      if (write.has_claims) out.line("block.clear({}, {});", signature_.claims(write.field), all_cells());
    }
    for (const Kernel& kernel : rule.kernels)
      out.line("{}{};", rule.fold == RulePlan::Fold::None ? "" : "return ",
               call(kernel, job, "uniforms", "block", in_place));
    for (const FieldWrite& write : rule.writes)
      if (!write.in_place) out.line("swap_copies({}, {});", now(write.field), next(write.field));
  }

  // Each foreach leaves its uniforms, and the last does the work of all.
  void write_link_of_chain(Writer& out, int number, RuleId id) {
    const Chain& chain = plan_.chains[number];
    const Kernel& pass = chain.passes.back();
    const std::string uniforms = formatted("chain_{}_uniforms", number);
    std::size_t place = 0, word = 0;
    for (; chain.rules[place] != id; ++place) word += chain.uniforms[place].results.size();
    if (place == 0) rules_.line("i64 {}[{}] = {{}};", uniforms, pass.step_words);
    for (const std::string& result : write_code(out, chain.uniforms[place]))
      out.line("{}[{}] = to_bits({});", uniforms, word++, result);
    if (id != chain.rules.back()) return;

    // What is too large to stay resident needs all the registers that a thread can have.
    const StripPlan& strips = *chain.strips();
    if (!strips.resident) batch_.most_threads = resident_threads / 2;
    const std::string job = job_of(id);
    std::string share = "block";
    if (strips.resident && chain.cost * strips.unit * (strips.span + 1) <= most_cached_instructions) {
      share = formatted("chain_{}_cached", number);
      rules_.line("auto {} = {};", share, call(*strips.resident, job, uniforms, "block"));
    }
    out.line("{};", call(pass, job, uniforms, share));
    for (const FieldId field : chain.written) out.line("swap_copies({}, {});", now(field), next(field));
  }

  // runtime/engine/batch_kernel.cpp fills in the Record, in this order.
  Writer kernel_around(const Writer& control) {
    Writer head, arrays, start, finish;
    for (const FieldId field : fields_) carry(field, head, start, finish);
    for (const VariableId id : variables_)
      if (program_[id].shape.empty()) carry(id, head, start, finish);
    for (const VariableId id : variables_) {
      if (program_[id].shape.empty()) continue;
      batch_.variables.push_back(id);
      arrays.line("alignas(8) {} {}[{}];", stored_type(program_[id].type), member(id), program_[id].length());
    }
    Writer code;
    code.open("struct Head");
    code.line("ArgumentsFor<1> a;");
    if (!batch_.rules.empty()) code.line("Job jobs[{}];", batch_.rules.size());
    code.line("StepRange range;");
    code.append(head);
    code.close(";");
    code.open("struct Record");
    code.line("Head head;");
    code.append(arrays);
    code.close(";");
    code.blank();
    code.open("extern \"C\" __global__ void __launch_bounds__({}) take_steps(Record* records)",
              batch_.most_threads);
    code.line("ThreadBlock block;");
    code.line("Record& record = records[blockIdx.x];");
    code.line("const Head& head = block.nearby(record.head);");
    code.line("[[maybe_unused]] const auto& a = head.a;");
    code.line("[[maybe_unused]] const Uniforms& u = a.steps[0];");
    code.line("StepRange range = head.range;");
    for (const Writer* part : {&std::as_const(start), &std::as_const(rules_), &control}) code.append(*part);
    code.append(finish);
    code.close();
    return code;
  }

  // A word of the record that each thread holds in a register while the kernel runs.
  static void carry(Type type, const std::string& name, Writer& head, Writer& start, Writer& finish) {
    const std::string type_name = value_type(type, {});
    head.line("alignas(8) {} {};", type_name, name);
    start.line("{0} {1} = head.{1};", type_name, name);
    finish.line("if (block.leads()) reinterpret_cast<i64&>(record.head.{0}) = to_bits({0});", name);
  }

  void carry(VariableId id, Writer& head, Writer& start, Writer& finish) {
    const Type type = program_[id].type.computed();
    if (program_[id].kind == Variable::Kind::Control)
      return start.line("{} {} = {{}};", value_type(type, {}), member(id));
    batch_.variables.push_back(id);
    carry(type, member(id), head, start, finish);
  }

  void carry(FieldId field, Writer& head, Writer& start, Writer& finish) {
    const std::string name = now(field);
    if (!is_uniform(field) && !written_.contains(field))
      return start.line("const auto& {} = {};", name, signature_.input(field));
    batch_.fields.push_back(field);
    if (is_uniform(field)) return carry(program_[field].type.computed(), name, head, start, finish);
    const std::string word = formatted("head.{}_word", name);
    head.line("i64 {}_word;", name);
    start.line("auto {} = block.moved_in({}, {});", name, signature_.input(field), word);
    if (swapped_.contains(field))
      start.line("auto {} = block.moved_in({}, {});", next(field), signature_.output(field), word);
    finish.line("if (const bool swapped = block.move_out({}, {}, {}); block.leads()) record.{} = swapped;",
                name, signature_.input(field), word, word);
  }

  Output& output_;
  const Plan& plan_;
  const Program& program_;
  KernelSignature signature_;
  BatchPlan batch_{.most_threads = resident_threads};
  Writer rules_;
  std::set<RuleId> called_;
  std::set<VariableId> variables_;
  std::set<FieldId> fields_, written_, swapped_;
  std::int32_t instructions_ = 0;
};

}  // namespace

std::optional<BatchPlan> write_batch(Output& output, const Plan& plan) {
  if (needs_host(output.unit.program.step) || needs_host(output.unit.program.observe)) return std::nullopt;
  output.headers.insert({"color.hpp", "block_loops.hpp", "f16.hpp", "transcendental.hpp"});
  return BatchKernelWriter(output, plan).write();
}

}  // namespace gcac::codegen
