#include "compiler/sums/convolutions.hpp"

#include <algorithm>
#include <set>

#include "compiler/passes/simplifier.hpp"

namespace gcac::sums {
namespace {

using passes::Sum;

// A term that compares the neighbour with the rule's own cell is summed once for each value of that.
constexpr double most_cases = 24;
constexpr std::size_t most_products = 64, most_terms = 32;
constexpr int most_expansions = 2000;

// What a value depends on.
struct Role {
  bool on_counters = false;  // Other than through the position that they lead to.
  bool on_parameters = false;
  bool on_state = false;   // Time or cells.
  bool on_locals = false;  // What only the rule itself can compute.
  bool on_two_cells = false;
  std::array<Value, 3> coordinates;  // Of the cell: the rule's own, or a term's.
  bool on_neighbor = false;

  bool has_cell() const { return std::ranges::any_of(coordinates, &Value::operator bool); }
  bool is_weight() const { return !on_state && !on_locals && !has_cell(); }
  bool is_own() const { return !on_counters && !on_neighbor; }
  bool is_term() const { return on_neighbor && !on_counters && !on_locals && !on_two_cells; }
};

struct Product {
  Value factor, weight, term;
};
using Products = std::vector<Product>;

struct Inseparable {};

class Separator {
 public:
  Separator(passes::Context& context, const Nest& nest, const std::function<LikelyRanges()>& likely)
      : context_(context),
        nest_(nest),
        likely_(likely),
        trip_(nest.trip.code),
        graph_(context, nest.trip.grid) {
    for (int axis = 0; axis < context.program[nest.trip.grid].rank; ++axis)
      own_[axis] = graph_.add(Op::Coordinate, {}, -1, axis);
  }

  Convolutions run() && {
    Value within = graph_.boolean(true);
    for (std::size_t n = 0; n < nest_.counters.size(); ++n) add_loop(n, within);
    for (std::size_t n = 2 * nest_.counters.size(); n < trip_.results.size(); ++n)
      add_total(times(expand(within), expand(imported(trip_.results[n]))));
    result_.code = graph_.code();
    for (Value at{0}; at.index < result_.code.size(); ++at.index) {
      result_.facts.push_back(graph_.of(at));
      if (graph_[at].op == Op::Get && nest_.earlier.contains(graph_[at].variable()))
        result_.earlier[at] = nest_.earlier.at(graph_[at].variable());
    }
    return std::move(result_);
  }

 private:
  Value get(VariableId variable) { return graph_.add(Op::Get, {graph_.integer(0)}, variable.index); }

  Role role(Value value) {
    while (std::ssize(roles_) <= value.index) roles_.push_back(role_of({std::int32_t(roles_.size())}));
    return roles_[value.index];
  }

  Role role_of(Value value) const {
    const Instruction& instruction = graph_[value];
    const Op op = instruction.op;
    Role found{.on_parameters = op == Op::Seed || op == Op::Given,
               .on_state = op == Op::Generation || op == Op::Ordinal || op == Op::Loaded || op == Op::Load ||
                           op == Op::LoadNear};
    if (op == Op::Bound) found.on_parameters = true;
    if (op == Op::Coordinate) found.coordinates[instruction.immediate] = value;
    if (op == Op::LoadNear) found.coordinates = own_;
    if (const auto position = result_.positions.find(value); position != result_.positions.end()) {
      found.coordinates[position->second] = value;
      found.on_neighbor = true;
    } else if (op == Op::Get) {
      const VariableId id = instruction.variable();
      const Variable::Kind kind = context_.program[id].kind;
      found.on_counters = std::ranges::count(nest_.counters, id) != 0;
      found.on_locals = kind == Variable::Kind::Local || nest_.earlier.contains(id);
      found.on_parameters = kind == Variable::Kind::Parameter || kind == Variable::Kind::Derived;
      found.on_state = !found.on_counters && !found.on_parameters && kind != Variable::Kind::Constant;
    }
    for (const Value operand : instruction.operands) {
      const Role& other = roles_[operand.index];
      for (bool Role::*flag : {&Role::on_counters, &Role::on_parameters, &Role::on_state, &Role::on_locals,
                               &Role::on_two_cells, &Role::on_neighbor})
        found.*flag |= other.*flag;
      for (int axis = 0; axis < 3; ++axis) {
        const Value coordinate = other.coordinates[axis];
        if (!coordinate) continue;
        found.on_two_cells |= found.coordinates[axis] && found.coordinates[axis] != coordinate;
        found.coordinates[axis] = coordinate;
      }
    }
    return found;
  }

  // The axis of the cell's own coordinate among the terms, which it is taken out of; or -1.
  int take_coordinate(Sum& sum) const {
    const auto own = std::ranges::find_if(sum.terms, [&](const Sum::Term& term) {
      return !term.negated && graph_[term.value].op == Op::Coordinate;
    });
    if (own == sum.terms.end()) return -1;
    const int axis = int(graph_[own->value].immediate);
    sum.terms.erase(own);
    return axis;
  }

  // An integer of the trip as a sum of values of the graph, in a fixed order, without those that cancel.
  Sum linear(Value value) {
    const Sum given = passes::terms_of(trip_, value);
    std::map<Value, int> counts;
    for (const auto& [term, negated] : given.terms) {
      const int sign = negated ? -1 : 1;
      if (const auto axis = centred_.find(trip_[term].variable());
          trip_[term].op == Op::Get && axis != centred_.end())
        counts[own_[axis->second]] += sign;
      counts[copied(term)] += sign;
    }
    Sum sum{.constant = given.constant};
    for (const auto& [term, count] : counts)
      sum.terms.insert(sum.terms.end(), std::abs(count), {term, count < 0});
    return sum;
  }

  Value copied(Value value) {
    if (const auto found = copies_.find(value); found != copies_.end()) return found->second;
    Instruction instruction = trip_[value];
    for (Value& operand : instruction.operands) operand = imported(operand);
    return copies_[value] = graph_.add(std::move(instruction));
  }

  // A value of the trip in the graph, where a coordinate plus a function of the counters is a position.
  Value imported(Value value) {
    const Op op = trip_[value].op;
    if (trip_[value].type != Type::Int || (op != Op::Add && op != Op::Subtract && op != Op::Get))
      return copied(value);
    const Sum whole = linear(value);
    Sum rest = whole, offset;
    const int axis = take_coordinate(rest);
    const auto is_weight = [&](const Sum::Term& term) { return role(term.value).is_weight(); };
    const auto moves = [&](const Sum::Term& term) { return role(term.value).on_counters; };
    if (axis < 0 || !std::ranges::all_of(rest.terms, is_weight) || std::ranges::none_of(rest.terms, moves))
      return graph_.total(whole);
    std::ranges::copy_if(rest.terms, std::back_inserter(offset.terms), moves);
    std::erase_if(rest.terms, moves);
    rest.terms.push_back({position(axis, graph_.total(offset))});
    return graph_.total(rest);
  }

  Value position(int axis, Value offset) {
    for (const auto& [known, known_offset] : offsets_)
      if (known_offset == offset && result_.positions[known] == axis) return known;
    const Value made = get(context_.add_variable({"position", Variable::Kind::Control}));
    result_.positions[made] = axis;
    offsets_[made] = offset;
    return made;
  }

  // A loop from x - r to x + r is one over offsets. Where it is cut short at the grid's edge, by `max` and
  // `min`, the trips that it skips are not `within`.
  void add_loop(std::size_t n, Value& within) {
    const VariableId counter = nest_.counters[n];
    std::array<Value, 2> ends, limits;
    std::array<int, 2> axes = {};
    for (int end = 0; end < 2; ++end) {
      Value given = trip_.results[2 * n + end];
      if (const Instruction& cut = trip_[given]; cut.op == (end == 0 ? Op::Max : Op::Min))
        for (int side = 0; side < 2; ++side)
          if (role(imported(cut.operands[side])).has_cell() && !limits[end]) {
            given = cut.operands[side];
            limits[end] = imported(cut.operands[1 - side]);
          }
      Sum sum = linear(given);
      axes[end] = take_coordinate(sum);
      ends[end] = graph_.total(sum);
      if (!role(ends[end]).is_weight() || (limits[end] && axes[end] < 0)) throw Inseparable();
    }
    if (axes[0] != axes[1]) throw Inseparable();
    result_.loops.push_back({get(counter), ends[0], ends[1]});
    if (axes[0] < 0) return;
    centred_[counter] = axes[0];
    const Value at = position(axes[0], get(counter));
    if (limits[0]) within = graph_.add(Op::And, {within, graph_.add(Op::LessEqual, {limits[0], at})});
    if (limits[1]) within = graph_.add(Op::And, {within, graph_.add(Op::LessEqual, {at, limits[1]})});
  }

  Value substituted(Value value, std::map<Value, Value>& known) {
    if (const auto found = known.find(value); found != known.end()) return found->second;
    Instruction instruction = graph_[value];
    for (Value& operand : instruction.operands) operand = substituted(operand, known);
    return known[value] = instruction.operands == graph_[value].operands ? value : graph_.add(instruction);
  }

  passes::Range likely_range(Value value) {
    passes::Context context = context_;
    const LikelyRanges likely = likely_();
    std::ranges::copy(likely.fields, context.fields.begin());
    std::ranges::copy(likely.variables, context.variables.begin());
    return passes::facts_of(context, graph_.grid(), passes::slice(graph_.code(), {value})).back().range;
  }

  // The values of the rule's own cell that keep this one from being a term.
  void find_own_parts(Value value, std::set<Value>& seen, std::vector<Value>& parts) {
    const Role of = role(value);
    if (!seen.insert(value).second || of.is_term() || (!of.on_locals && !of.has_cell())) return;
    if (of.is_own()) return parts.push_back(value);
    for (const Value operand : graph_[value].operands) find_own_parts(operand, seen, parts);
  }

  // One that has few cases, with their range. A wide type may hold only a few, and then gets a guard.
  std::pair<Value, passes::Range> narrow_own_part(Value value) {
    std::set<Value> seen;
    std::vector<Value> parts;
    find_own_parts(value, seen, parts);
    for (const Value part : parts)
      if (const passes::Range range = graph_.of(part).range; range.count() <= most_cases)
        return {part, range};
    for (const Value part : parts) {
      const passes::Range range =
          graph_[part].type == Type::Int && role(part).on_state ? likely_range(part) : passes::Range();
      if (range.count() > most_cases) continue;
      const Value holds =
          graph_.add(Op::And, {graph_.add(Op::LessEqual, {graph_.integer(range.low), part}),
                               graph_.add(Op::LessEqual, {part, graph_.integer(range.high)})});
      result_.guard = result_.guard ? graph_.add(Op::And, {result_.guard, holds}) : holds;
      return {part, range};
    }
    throw Inseparable();
  }

  Products by_cases(Value value) {
    const auto [own, range] = narrow_own_part(value);
    Products all;
    for (int n = 0; n < range.count(); ++n) {
      const Value one_case = graph_.constant(graph_[own].type, range.low + n);
      std::map<Value, Value> known = {{own, one_case}};
      const Products part = expand(substituted(value, known));
      all = plus(all, times(expand(graph_.add(Op::Equal, {own, one_case})), part));
    }
    return all;
  }

  Products plus(Products all, const Products& more) {
    for (const Product& product : more) {
      const auto like = std::ranges::find_if(all, [&](const Product& other) {
        return other.weight == product.weight && other.term == product.term;
      });
      if (like == all.end())
        all.push_back(product);
      else
        like->factor = graph_.add(Op::Add, {like->factor, product.factor});
    }
    std::erase_if(all, [&](const Product& product) {
      return std::ranges::any_of(std::array{product.factor, product.weight, product.term},
                                 [&](Value part) { return graph_.constant_value(part) == 0; });
    });
    if (all.size() > most_products) throw Inseparable();
    return all;
  }

  Products times(const Products& left, const Products& right) {
    Products all;
    for (const Product& a : left)
      for (const Product& b : right) {
        const Value term = graph_.add(Op::Multiply, {a.term, b.term});
        if (role(term).on_two_cells) throw Inseparable();
        all = plus(all, {{graph_.add(Op::Multiply, {a.factor, b.factor}),
                          graph_.add(Op::Multiply, {a.weight, b.weight}), term}});
      }
    return all;
  }

  Products minus(const Products& a, const Products& b) {
    return plus(a, times(expand(graph_.integer(-1)), b));
  }

  // An integer or a truth, as a sum of products.
  Products expand(Value value) {
    if (++expansions_ > most_expansions) throw Inseparable();
    const Role of = role(value);
    const Value one = graph_.integer(1);
    if (of.is_own() || of.is_weight() || of.is_term()) {
      const Value number = graph_.add({Op::Convert, Type::Int, -1, 0, {value}});
      return plus({}, {of.is_own()    ? Product{number, one, one}
                       : of.is_term() ? Product{one, one, number}
                                      : Product{one, number, one}});
    }
    const Instruction instruction = graph_[value];
    const auto operand = [&](int n) { return expand(instruction.operands[n]); };
    const bool is_truth = graph_[instruction.operands.back()].type == Type::Bool;
    switch (instruction.op) {
      case Op::Add:
      case Op::Subtract:
      case Op::Multiply:
      case Op::And:
      case Op::Or: {
        if (instruction.op >= Op::And && !is_truth) break;
        const Products a = operand(0), b = operand(1);
        if (instruction.op == Op::Or) return minus(plus(a, b), times(a, b));
        return instruction.op == Op::Add        ? plus(a, b)
               : instruction.op == Op::Subtract ? minus(a, b)
                                                : times(a, b);
      }
      case Op::Negate: return minus({}, operand(0));
      case Op::Not: {
        const Products a = operand(0);
        return minus(expand(graph_.integer(is_truth ? 1 : -1)), a);
      }
      case Op::Convert:
        if (!is_truth) break;
        return operand(0);
      case Op::Select: {
        const Products condition = operand(0), a = operand(1), b = operand(2);
        return plus(b, times(condition, minus(a, b)));
      }
      default: break;
    }
    return by_cases(value);
  }

  void add_total(const Products& products) {
    std::vector<Summand>& total = result_.totals.emplace_back();
    std::vector<Convolution>& all = result_.convolutions;
    for (const auto& [factor, weight, term] : products) {
      Convolution made{weight};
      std::vector<Value> shape = {weight};
      const Role of_term = role(term);
      for (int axis = 0; axis < 3; ++axis)
        if (offsets_.contains(of_term.coordinates[axis]))
          shape.push_back(made.offset[axis] = offsets_[of_term.coordinates[axis]]);
      for (const Convolutions::Loop& loop : result_.loops) shape.insert(shape.end(), {loop.first, loop.last});
      made.is_constant = std::ranges::none_of(shape, [&](Value part) { return role(part).on_parameters; });
      auto like = std::ranges::find_if(all, [&](const Convolution& other) {
        return other.weight == made.weight && other.offset == made.offset;
      });
      if (like == all.end()) like = all.insert(all.end(), made);
      const std::size_t place = std::ranges::find(like->terms, term) - like->terms.begin();
      if (of_term.on_neighbor && place == like->terms.size()) {
        if (++terms_ > most_terms) throw Inseparable();
        like->terms.push_back(term);
      }
      total.push_back({of_term.on_neighbor ? factor : graph_.add(Op::Multiply, {factor, term}),
                       std::size_t(like - all.begin()), place});
    }
  }

  passes::Context& context_;
  const Nest& nest_;
  const std::function<LikelyRanges()>& likely_;
  const Code& trip_;
  passes::Simplifier graph_;
  std::array<Value, 3> own_;
  std::vector<Role> roles_;
  std::map<Value, Value> copies_;
  std::map<Value, Value> offsets_;     // By position.
  std::map<VariableId, int> centred_;  // Counters that are now offsets, with their axes.
  Convolutions result_;
  int expansions_ = 0;
  std::size_t terms_ = 0;
};

}  // namespace

Value Convolutions::copy(Value value, ir::Builder& out, std::map<Value, Value>& known) const {
  if (const auto found = known.find(value); found != known.end()) return found->second;
  Instruction instruction = code[value];
  for (Value& operand : instruction.operands) operand = copy(operand, out, known);
  if (instruction.op == Op::LoadNear) {
    const GridId grid = out.program()[instruction.field()].grid;
    for (int axis = 0; axis < out.program()[grid].rank; ++axis) {
      Value& along = instruction.operands[axis];
      along = out.add(Op::Bound, {out.add(Op::Add, {out.add(Op::Coordinate, {}, -1, axis), along})},
                      grid.index, axis);
    }
    instruction.operands.insert(instruction.operands.begin(), out.integer(instruction.immediate));
    instruction.op = Op::Load;
    instruction.immediate = 0;
  }
  return known[value] = out.add(std::move(instruction));
}

std::optional<Convolutions> separate(passes::Context& context, const Nest& nest,
                                     const std::function<LikelyRanges()>& likely) {
  try {
    return Separator(context, nest, likely).run();
  } catch (const Inseparable&) {
    return std::nullopt;
  }
}

}  // namespace gcac::sums
