#include "compiler/strategy/bit_blaster.hpp"

#include <algorithm>
#include <optional>

#include "compiler/logic/synthesize.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/strategy/neighborhood_sums.hpp"
#include "runtime/support/format.hpp"

namespace gcac::strategy {
namespace {

using logic::Signal;
using passes::Range;

// Each threshold that a draw is compared with takes four registers, so beyond a few dozen they go in batches.
constexpr std::size_t max_thresholds = 96, most_classes_at_once = 32;
constexpr logic::NodeId max_gates = 20000;

// The one cell that a value depends on, if it depends on only one.
struct Site {
  enum class Count : std::uint8_t { None, One, Many } count = Count::None;
  Coordinates offset = {};

  void include(const Site& other) {
    if (count == Count::None)
      *this = other;
    else if (other.count == Count::Many || (other.count == Count::One && other.offset != offset))
      count = Count::Many;
  }
  bool is_another_cell() const { return count == Count::One && offset != Coordinates(); }
};

class Blaster {
 public:
  Blaster(const passes::Context& context, const passes::Body& body) : context_(context), body_(body) {
    for (Value at{0}; at.index < body.code.size(); ++at.index) {
      const Op op = body[at].op;
      Site site;
      if (op == Op::LoadNear && body.of(at).depends_on_cells())
        site = {Site::Count::One, body.offset(body[at])};
      if (op >= Op::Coordinate && op <= Op::DrawWords) site.count = Site::Count::One;
      if (op == Op::Shifted) site.count = Site::Count::Many;
      for (const Value operand : body[at].operands) site.include(sites_[operand.index]);
      sites_.push_back(site);
    }
  }

  BitRule run() {
    BitRule rule;
    for (const Instruction& store : body_.code.instructions) {
      if (store.op != Op::Store || context_.uniform_fields[store.target]) continue;
      const Number value = number(store.operands[1], false);
      const int planes = planes_of(context_, store.field()),
                first = int(body_[store.operands[0]].immediate) * planes;
      for (int bit = 0; bit < planes; ++bit) rule.stores[{store.field(), first + bit}] = output(value[bit]);
    }
    for (const Value term : body_.code.results)
      for (const Signal bit : number(term, false).bits) rule.result.push_back(output(bit));
    rule.circuit = logic::optimize(network_, outputs_, care_);
    rule.leaves = std::move(leaves_);
    return rule;
  }

 private:
  [[noreturn]] void refuse(Value value, std::string reason) const {
    throw Refusal{body_[value].line, std::move(reason)};
  }

  int output(Signal signal) {
    outputs_.push_back(signal);
    return int(outputs_.size()) - 1;
  }

  Signal leaf(Leaf leaf, bool uniform = false) {
    leaves_.push_back(std::move(leaf));
    return network_.input(uniform);
  }

  Signal plane(const Layer& layer) {
    const auto [entry, is_new] = planes_.try_emplace(layer);
    if (is_new) entry->second = leaf({Leaf::Kind::Plane, layer});
    return entry->second;
  }

  Signal translated(Signal signal, const Coordinates& offset) {
    if (signal.is_constant() || network_[signal.node()].uniform) return signal;
    const auto [entry, is_new] = translations_.try_emplace({signal.node(), offset});
    if (is_new) {
      entry->second =
          leaf({.kind = Leaf::Kind::Shifted, .offset = offset, .outputs = {output(Signal(signal.node()))}});
      origins_[entry->second.node()] = entry->first;
    }
    return entry->second ^ signal.complemented();
  }

  template <class Bit>
  Number from_bits(Value value, const Bit& bit) const {
    const Range range = body_.of(value).range;
    Number result{{}, range.low < 0};
    for (int n = 0; n < range.bits(); ++n) result.bits.push_back(bit(n));
    return result;
  }

  // What depends on one other cell alone is computed once for each cell, `at_home`, and then shifted.
  Number number(Value value, bool at_home) {
    if (const auto found = numbers_.find({value, at_home}); found != numbers_.end()) return found->second;
    if (network_.size() > max_gates) refuse(value, "the rule has too many gates");
    const Site& site = sites_[value.index];
    Number result;
    if (at_home && site.count == Site::Count::None) {
      result = number(value, false);
    } else if (!at_home && site.is_another_cell()) {
      result = number(value, true);
      for (Signal& bit : result.bits) bit = translated(bit, site.offset);
    } else {
      result = compute(value, at_home);
    }
    return numbers_[{value, at_home}] = result;
  }

  bool is_term(Value value) const {
    const passes::Facts& facts = body_.of(value);
    if (facts.depends_on_cells()) return false;
    if ((facts.depends & passes::OnX) == 0 || facts.depends == passes::OnX) return true;
    // A term that changes with time takes registers in every fused step, so it is the last resort.
    return facts.depends == (passes::OnX | passes::OnTime) &&
           !std::ranges::all_of(body_[value].operands,
                                [&](Value operand) { return is_narrow(body_.of(operand)); });
  }

  void require_narrow(Value value) const {
    if (is_narrow(body_.of(value))) return;
    const passes::Facts& facts = body_.of(value);
    if (!facts.depends_on_cells() && !facts.is_uniform())
      refuse(value,
             "this mixes x and y in wide arithmetic, together with a cell or with what changes over time");
    refuse(value, is_real(body_[value].type)
                      ? "this is real arithmetic on more than a few small values"
                      : "this number can be wider than 16 bits; a narrower type would bound it");
  }

  Number compute(Value value, bool at_home) {
    const Instruction& instruction = body_[value];
    if (instruction.op == Op::Constant && !is_real(instruction.type))
      return Number::constant(instruction.immediate);
    require_narrow(value);
    if (is_term(value))
      return from_bits(value, [&](int n) {
        return leaf({.kind = Leaf::Kind::Term, .value = value, .index = n}, body_.of(value).is_uniform());
      });
    if (is_linear(value))
      return from_bits(value, [bits = total(sum(value, at_home), body_.of(value).range.bits())](int n) {
        return bits[n];
      });
    if (instruction.op == Op::LoadNear) return load(value);
    if (instruction.op == Op::Shifted)
      return from_bits(value, [&, there = number(instruction.operands[3], false)](int n) {
        return translated(there[n], body_.offset(instruction));
      });
    if (instruction.op == Op::DrawChance) return {{chance(value)}};
    if (instruction.op == Op::DrawDigits)
      return from_bits(value, [&](int n) {
        return leaf({.kind = Leaf::Kind::Digit,
                     .value = instruction.operands[0],
                     .index = int(instruction.immediate) - 1 - n});
      });
    std::vector<Number> operands;
    operands.reserve(instruction.operands.size());
    for (const Value operand : instruction.operands) operands.push_back(number(operand, at_home));
    return operation(value, operands);
  }

  Number operation(Value value, const std::vector<Number>& operands) {
    const Instruction& instruction = body_[value];
    const Number &a = operands[0], &b = operands[std::min<std::size_t>(1, operands.size() - 1)],
                 &c = operands.back();
    const auto choose = [&](Signal condition, const Number& yes, const Number& no) {
      return from_bits(value, [&](int n) { return network_.mux(condition, yes[n], no[n]); });
    };
    const Instruction& last = body_[instruction.operands.back()];
    switch (instruction.op) {
      case Op::And: return from_bits(value, [&](int n) { return network_.and_(a[n], b[n]); });
      case Op::Or: return from_bits(value, [&](int n) { return network_.or_(a[n], b[n]); });
      case Op::Xor: return from_bits(value, [&](int n) { return network_.xor_(a[n], b[n]); });
      case Op::Not: return from_bits(value, [&](int n) { return ~a[n]; });
      case Op::Convert:
      case Op::WrapSigned: return from_bits(value, [&](int n) { return a[n]; });
      case Op::Equal: return {{is_equal(network_, a, b)}};
      case Op::NotEqual: return {{~is_equal(network_, a, b)}};
      case Op::Less: return {{is_less(network_, a, b)}};
      case Op::LessEqual: return {{~is_less(network_, b, a)}};
      case Op::Select: return choose(a[0], b, c);
      case Op::Min: return choose(is_less(network_, b, a), b, a);
      case Op::Max: return choose(is_less(network_, a, b), b, a);
      case Op::ClampIndex: {
        const Number top = Number::constant(instruction.immediate - 1);
        return choose(a[64], Number(), choose(is_less(network_, top, a), top, a));
      }
      case Op::ShiftRight:
        if (last.op == Op::Constant)
          return from_bits(value, [&](int n) { return a[n + (last.immediate & 63)]; });
        [[fallthrough]];
      default: return from_truth_table(value, operands);
    }
  }

  Number load(Value value) {
    const Instruction& instruction = body_[value];
    const int first = int(instruction.immediate) * planes_of(context_, instruction.field());
    Number result = from_bits(value, [&](int n) { return plane({instruction.field(), first + n}); });
    care_ = network_.and_(care_, ~is_less(network_, Number::constant(body_.of(value).range.high), result));
    return result;
  }

  // Any operation on few enough bits, by trying them all.
  Number from_truth_table(Value value, const std::vector<Number>& operands) {
    const Instruction& instruction = body_[value];
    const bool is_table = instruction.op == Op::Get &&
                          context_.program[instruction.variable()].kind == Variable::Kind::Constant;
    std::vector<Signal> inputs;
    for (const Number& operand : operands)
      for (const Signal bit : operand.bits)
        if (!bit.is_constant() && std::ranges::count(inputs, Signal(bit.node())) == 0)
          inputs.emplace_back(bit.node());
    if (std::ssize(inputs) > logic::max_table_inputs || !(is_table || is_arithmetic(instruction.op)))
      refuse(value, formatted("this {} depends on more than {} bits",
                              instruction.op == Op::Get ? "table" : name_of(instruction.op),
                              logic::max_table_inputs));
    const std::size_t rows = std::size_t(1) << inputs.size();
    std::vector<logic::TruthTable> tables(body_.of(value).range.bits(), logic::TruthTable(rows));
    logic::TruthTable possible(rows, true);
    for (std::size_t row = 0; row < rows; ++row) {
      Bits given[3] = {};
      for (std::size_t n = 0; n < operands.size(); ++n) {
        for (int bit = 0; bit < 64; ++bit) {
          const Signal signal = operands[n][bit];
          const bool is_set =
              !signal.is_constant() &&
              (row >> (std::ranges::find(inputs, Signal(signal.node())) - inputs.begin()) & 1) != 0;
          given[n] |= Bits(std::uint64_t(is_set != signal.complemented()) << bit);
        }
        if (!Range{given[n], given[n]}.within(body_.of(instruction.operands[n]).range)) possible[row] = false;
      }
      if (!possible[row]) continue;
      const Bits result = is_table ? context_.program[instruction.variable()].values.at(given[0])
                                   : evaluate(instruction, Type::Int, given[0], given[1], given[2]);
      for (std::size_t bit = 0; bit < tables.size(); ++bit) tables[bit][row] = (result >> bit & 1) != 0;
    }
    return {logic::synthesize(network_, inputs, tables, possible), body_.of(value).range.low < 0};
  }

  void add_classes(Value threshold, Signal reached, std::map<Value, Signal>& classes) {
    const Instruction& instruction = body_[threshold];
    if (reached == logic::false_signal) return;
    if (body_.of(threshold).is_uniform()) {
      classes[threshold] = network_.or_(classes[threshold], reached);
    } else if (instruction.op == Op::Select) {
      const Signal condition = number(instruction.operands[0], false)[0];
      for (const bool side : {true, false})
        add_classes(instruction.operands[side ? 1 : 2], network_.and_(reached, condition ^ !side), classes);
    } else {
      refuse(threshold, "this probability is not one of a few values that are the same for all cells");
    }
  }

  Signal chance(Value value) {
    std::map<Value, Signal> classes;
    add_classes(body_[value].operands[1], logic::true_signal, classes);
    if (classes.size() > max_thresholds) refuse(value, "this probability takes too many values");
    std::erase_if(classes, [&](const auto& entry) { return body_.of(entry.first).range == Range{0, 0}; });
    const std::size_t turns = (classes.size() + most_classes_at_once - 1) / most_classes_at_once;
    std::vector<Leaf> draws(
        turns, {.kind = Leaf::Kind::Chance,
                .value = body_[value].operands[0],
                .index = int(body_[value].immediate),
                .is_of_one_colour = passes::is_zero_in_one_colour(body_, body_[value].operands[1])});
    for (std::size_t n = 0; const auto& [threshold, members] : classes) {
      Leaf& draw = draws[n++ * turns / classes.size()];
      draw.thresholds.push_back(threshold);
      draw.outputs.push_back(output(members));
    }
    Signal is_below = logic::false_signal;
    for (Leaf& draw : draws) is_below = network_.or_(is_below, leaf(std::move(draw)));
    return is_below;
  }

  bool is_linear(Value value) const {
    const Instruction& instruction = body_[value];
    if (instruction.type != Type::Int || is_term(value)) return false;
    if (instruction.op == Op::ShiftLeft) return body_[instruction.operands[1]].op == Op::Constant;
    return instruction.op == Op::Add || instruction.op == Op::Subtract || instruction.op == Op::Negate ||
           instruction.op == Op::Multiply ||
           (instruction.op == Op::Popcount && body_.of(instruction.operands[0]).range.low >= 0);
  }

  const WeightedSum& sum(Value value, bool at_home) {
    if (const auto found = sums_.find({value, at_home}); found != sums_.end()) return found->second;
    const Instruction& instruction = body_[value];
    WeightedSum result;
    if (!is_linear(value)) {
      result.add(number(value, at_home), 1);
      return sums_[{value, at_home}] = result;
    }
    const Value a = instruction.operands[0], b = instruction.operands.back();
    const auto minus_one = ~std::uint64_t(0), constant = std::uint64_t(body_[b].immediate);
    if (instruction.op == Op::Popcount) {
      for (const Signal bit : number(a, at_home).bits) result.add(bit, 1);
    } else if (instruction.op == Op::Multiply && body_[b].op != Op::Constant) {
      const Number first = number(a, at_home), second = number(b, at_home);
      for (std::size_t n = 0; n < second.bits.size(); ++n) {
        Number part = first;
        for (Signal& bit : part.bits) bit = network_.and_(bit, second.bits[n]);
        result.add(part, (second.is_signed && n + 1 == second.bits.size() ? minus_one : 1) << n);
      }
    } else if (instruction.op == Op::Multiply || instruction.op == Op::ShiftLeft) {
      result.add(sum(a, at_home),
                 instruction.op == Op::Multiply ? constant : std::uint64_t(1) << (constant & 63));
    } else {
      if (instruction.op != Op::Negate) result = sum(a, at_home);
      result.add(sum(b, at_home), instruction.op == Op::Add ? 1 : minus_one);
    }
    return sums_[{value, at_home}] = result;
  }

  std::vector<Signal> total(const WeightedSum& sum, int width) {
    const auto translate = [this](Signal signal, const Coordinates& offset) {
      return translated(signal, offset);
    };
    return neighborhood_total(network_, sum, width, origins_, translate);
  }

  const passes::Context& context_;
  const passes::Body& body_;
  std::vector<Site> sites_;
  logic::Network network_;
  Signal care_ = logic::true_signal;
  std::vector<Leaf> leaves_;
  std::vector<Signal> outputs_;
  std::map<Layer, Signal> planes_;
  std::map<std::pair<logic::NodeId, Coordinates>, Signal> translations_;
  Origins origins_;
  std::map<std::pair<Value, bool>, Number> numbers_;
  std::map<std::pair<Value, bool>, WeightedSum> sums_;
};

}  // namespace

BitRule blast(const passes::Context& context, const passes::Body& body) {
  return Blaster(context, body).run();
}

}  // namespace gcac::strategy
