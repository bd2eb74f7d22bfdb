#include "compiler/sums/running_sums.hpp"

#include <algorithm>
#include <utility>

#include "compiler/sums/constant_shapes.hpp"
#include "compiler/sums/parametric_shapes.hpp"

namespace gcac::sums {
namespace {

constexpr double least_trips = 48;
// A trip costs this many loads, if its loops are so short that they unroll and neighbouring cells share
// loads, and if not.
constexpr double most_cheap_trips = 256, cheap_trip = 0.25, dear_trip = 4;
// No strategy unrolls more.
constexpr double most_unrolled_trips = 2048;
// Each convolution takes a few kernels, and so this bounds the time to compile them.
constexpr std::size_t most_convolutions = 12;

struct Replacement {
  Nest nest;
  Convolutions parts;
  std::vector<std::optional<ConstantShape>> shapes;  // By convolution. Parameters decide the others.
  double trips = 1;                                  // At most.
  std::vector<Reader> readers;
};

std::optional<Replacement> replacement_for(passes::Context& context, NestFinder& finder,
                                           const std::vector<std::int32_t>& loops,
                                           const AsWritten& as_written) {
  std::optional<Nest> nest = finder.trips(loops) < least_trips ? std::nullopt : finder.nest_of(loops);
  std::optional<Convolutions> parts =
      nest ? separate(context, *nest, as_written.likely_ranges) : std::nullopt;
  const auto has_no_terms = [](const Convolution& one) { return one.terms.empty(); };
  if (!nest || !parts || std::ranges::all_of(parts->convolutions, has_no_terms)) return std::nullopt;
  Replacement made{std::move(*nest), std::move(*parts)};
  for (const auto& [counter, first, last] : made.parts.loops)
    made.trips *=
        double(made.parts.facts[last.index].range.high) - double(made.parts.facts[first.index].range.low) + 1;
  const int rank = context.program[made.nest.trip.grid].rank;
  double cost = 0;
  for (const Convolution& convolution : made.parts.convolutions) {
    std::optional<ConstantShape>& shape = made.shapes.emplace_back();
    if (convolution.is_constant) shape = constant_shape(context.program, rank, made.parts, convolution);
    if (convolution.is_constant ? !shape : !has_parametric_shape(rank, made.parts, convolution))
      return std::nullopt;
    if (!shape) continue;
    made.trips = shape->trips;
    cost += shape->factoring.cost * double(convolution.terms.size());
  }
  const double loop_cost = made.trips * double(made.parts.totals.size()) *
                           (made.trips <= most_cheap_trips ? cheap_trip : dear_trip);
  if (made.trips < least_trips || cost >= loop_cost) return std::nullopt;
  return made;
}

// In the order of the code. Loops inside a nest's are terms of their own if they are short.
std::vector<Replacement> replacements_in(passes::Context& context, const ir::Rule& rule,
                                         const AsWritten& as_written) {
  std::vector<Replacement> found;
  NestFinder finder(context, rule);
  for (std::int32_t at = 0; at < rule.body.size(); ++at) {
    if (rule.body.instructions[at].op != Op::Loop) continue;
    for (std::vector<std::int32_t> loops = finder.chain_from(at); !loops.empty(); loops.pop_back()) {
      std::optional<Replacement> replacement = replacement_for(context, finder, loops, as_written);
      if (!replacement) continue;
      at = replacement->nest.last;
      found.push_back(std::move(*replacement));
      break;
    }
  }
  return found;
}

void add_totals(Coder& out, const Replacement& replacement, std::map<Value, Value>& known) {
  const Convolutions& parts = replacement.parts;
  auto summands = parts.totals.begin();
  for (const auto& [variable, reduction] : replacement.nest.accumulators)
    for (std::int64_t n = 0; n < out.program()[variable].length(); ++n) {
      Value total = out.integer(0);
      for (const auto& [factor, convolution, term] : *summands++)
        total = out.apply(Op::Add, total,
                          out.apply(Op::Multiply, parts.copy(factor, out, known),
                                    replacement.readers[convolution](out, term)));
      const Value element = out.integer(n), before = out.get(variable, element);
      if (reduction == Reduction::Sum)
        out.set(variable, out.wrapped(out.apply(Op::Add, before, total), out.program()[variable].type),
                element);
      else if (reduction == Reduction::Any)
        out.set(variable, out.apply(Op::Or, before, out.apply(Op::NotEqual, total, 0)), element);
      else
        out.set(variable, out.apply(Op::And, before, out.apply(Op::Equal, total, 0)), element);
    }
}

// `moved` tells where the old code's values are in the new.
void copy_instruction(Coder& out, const Code& code, std::int32_t at, std::vector<Value>& moved) {
  Instruction instruction = code.instructions[at];
  for (Value& operand : instruction.operands) operand = moved[operand.index];
  moved[at] = out.add(std::move(instruction));
}

void replace_nest(Coder& out, const Code& code, const Replacement& replacement, std::vector<Value>& moved) {
  const Convolutions& parts = replacement.parts;
  std::map<Value, Value> known;
  for (const auto& [value, earlier] : parts.earlier) known[value] = moved[earlier.index];
  if (!parts.guard) return add_totals(out, replacement, known);
  out.add(Op::If, {parts.copy(parts.guard, out, known)});
  add_totals(out, replacement, known);
  out.add(Op::Else);
  for (std::int32_t at = replacement.nest.first; at <= replacement.nest.last; ++at)
    copy_instruction(out, code, at, moved);
  out.add(Op::End);
}

// Copies code. `replace` may write something else for the instructions from one on, and then returns the last
// of them, with its value.
using Replaced = std::optional<std::pair<std::int32_t, Value>>;
template <class Replace>
Code with_replaced(const Program& program, const Code& code, Replace replace) {
  Coder out(program);
  std::vector<Value> moved(code.size());
  for (std::int32_t at = 0; at < code.size(); ++at) {
    out.line = code.instructions[at].line;
    if (const Replaced replaced = replace(out, at, moved))
      moved[at = replaced->first] = replaced->second;
    else
      copy_instruction(out, code, at, moved);
  }
  std::vector<Value> results = code.results;
  for (Value& result : results) result = moved[result.index];
  return out.finish(std::move(results));
}

void rewrite_rule(ir::Unit& unit, RuleId id, std::vector<Replacement>& replacements, Code& caller) {
  Scratch scratch(unit, id);
  for (Replacement& replacement : replacements)
    for (std::size_t n = 0; n < replacement.shapes.size(); ++n) {
      const Convolver with{scratch, replacement.parts, replacement.parts.convolutions[n]};
      const std::optional<ConstantShape>& shape = replacement.shapes[n];
      replacement.readers.push_back(shape ? convolve(with, *shape) : convolve(with));
      if (shape) scratch.worth_it_if(scratch.setup.boolean(true));
    }
  const VariableId serves = scratch.finish();
  const auto as_written = std::int32_t(unit.rules.size());
  if (serves) unit.rules.emplace_back(ir::Rule(unit[id])).serves = id;

  unit.rules[id.index].body =
      with_replaced(unit.program, unit[id].body, [&](Coder& out, std::int32_t at, auto& moved) -> Replaced {
        const auto found =
            std::ranges::find(replacements, at, [](const Replacement& one) { return one.nest.first; });
        if (found == replacements.end()) return std::nullopt;
        replace_nest(out, unit[id].body, *found, moved);
        return std::pair(found->nest.last, Value());
      });
  caller = with_replaced(
      unit.program, caller, [&](Coder& out, std::int32_t at, const auto& /*moved*/) -> Replaced {
        Instruction call = caller.instructions[at];
        if ((call.op != Op::Foreach && call.op != Op::Fold) || call.rule() != id) return std::nullopt;
        if (serves) out.add(Op::If, {out.get(serves)});
        out.append(scratch.control.code());
        if (!serves) return std::pair(at, out.add(call));
        VariableId result;
        if (call.op == Op::Fold) {
          result = {std::int32_t(unit.program.variables.size())};
          unit.program.variables.push_back({"fold", Variable::Kind::Control, ScalarType::of(call.type)});
        }
        for (const Op end : {Op::Else, Op::End}) {
          const Value value = out.add(call);
          if (result) out.set(result, value);
          out.add(end);
          call.target = as_written;
        }
        return std::pair(at, result ? out.get(result) : Value());
      });
}

// The offsets of a neighborhood can take megabytes, which every state and cached module would carry.
void drop_unread_constants(ir::Unit& unit) {
  std::vector<bool> is_read(unit.program.variables.size());
  for (const Code* code : ir::all_codes(unit))
    for (const Instruction& instruction : code->instructions)
      if (instruction.op == Op::Get) is_read[instruction.target] = true;
  for (const Field& field : unit.program.fields) is_read[field.initial.index] = true;
  for (std::size_t n = 0; n < is_read.size(); ++n)
    if (Variable& table = unit.program.variables[n]; !is_read[n] && table.values.size() > 1) {
      table.shape = {1};
      table.values = {0};
    }
}

}  // namespace

std::optional<ir::Unit> with_running_sums(const ir::Unit& unit, const AsWritten& as_written) {
  ir::Unit made = unit;
  passes::Context context(unit.program);
  std::size_t convolutions = 0;
  // The step comes first, as it runs most often. A view's size is not checked until it is drawn.
  for (Code Program::*const caller : {&Program::step, &Program::observe, &Program::init})
    for (const Instruction& call : (unit.program.*caller).instructions) {
      if (call.op != Op::Foreach && call.op != Op::Fold) continue;
      std::vector<Replacement> replacements = replacements_in(context, unit[call.rule()], as_written);
      const auto may_unroll = [](const Replacement& one) {
        return one.trips <= most_unrolled_trips ||
               std::ranges::count(one.shapes, false, &std::optional<ConstantShape>::has_value) > 0;
      };
      if (replacements.empty() ||
          (std::ranges::all_of(replacements, may_unroll) && as_written.is_fast(call.rule())))
        continue;
      std::size_t more = 0;
      for (const Replacement& replacement : replacements) more += replacement.shapes.size();
      if (convolutions + more > most_convolutions) continue;
      convolutions += more;
      rewrite_rule(made, call.rule(), replacements, made.program.*caller);
    }
  if (convolutions == 0) return std::nullopt;
  drop_unread_constants(made);
  ir::verify(made);
  return made;
}

}  // namespace gcac::sums
