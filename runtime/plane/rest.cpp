#include "runtime/plane/rest.hpp"

#include <algorithm>
#include <map>

#include "runtime/prelude/random.hpp"

namespace gcac::plane {
namespace {

using Known = std::optional<Bits>;

// A loop with more trips is followed as one whose counter is not known.
constexpr std::uint64_t most_trips = 4096;

class Prover {
 public:
  Prover(const Program& program, const Code& code, const State& state, bool is_blank)
      : program_(program),
        code_(code),
        state_(state),
        is_blank_(is_blank),
        values_(code.size()),
        ends_(code.size()) {
    std::vector<std::int32_t> open;
    for (std::int32_t at = 0; at < code.size(); ++at) {
      const Op op = code.instructions[at].op;
      if (op == Op::Else || op == Op::End) {
        ends_[open.back()] = at;
        open.pop_back();
      }
      if (op == Op::Else || opens_region(op)) open.push_back(at);
    }
  }

  Rest run() {
    Path path;
    Path exits = {.is_reached = false};
    follow(0, code_.size(), path, exits);
    if (!code_.results.empty()) rest_.term = values_[code_.results[0].index];
    return rest_;
  }

 private:
  // The locals that are set on all the ways to some point. One that is missing cannot be read there yet.
  struct Path {
    bool is_reached = true;
    std::map<std::pair<std::int32_t, Bits>, Known> locals;

    void include(const Path& other) {
      if (!other.is_reached) return;
      if (!std::exchange(is_reached, true)) locals.clear();
      for (const auto& [local, value] : other.locals)
        if (const auto [entry, is_new] = locals.try_emplace(local, value); entry->second != value)
          entry->second.reset();
    }
    bool operator==(const Path&) const = default;
  };

  Known operand(const Instruction& one, std::size_t n) const { return values_[one.operands[n].index]; }

  // `exits` gathers the ways out of the innermost Loop or Block.
  void follow(std::int32_t at, std::int32_t end, Path& path, Path& exits) {
    for (; at < end && path.is_reached; ++at) {
      const Instruction& one = code_.instructions[at];
      if (one.op == Op::If) {
        at = branch(at, path, exits);
      } else if (one.op == Op::Loop || one.op == Op::Block) {
        Path left = {.is_reached = false};
        one.op == Op::Loop ? loop(at, path, left) : follow(at + 1, ends_[at], path, left);
        path.include(left);
        at = ends_[at];
      } else if (one.op == Op::Exit) {
        exits.include(path);
        path.is_reached = false;
      } else if (one.op == Op::Set) {
        set(one, path);
      } else if (is_write(one.op)) {
        write(one);
      } else {
        values_[at] = value_of(one, path);
      }
    }
  }

  std::int32_t branch(std::int32_t at, Path& path, Path& exits) {
    const Known condition = operand(code_.instructions[at], 0);
    const std::int32_t middle = ends_[at],
                       end = code_.instructions[middle].op == Op::Else ? ends_[middle] : middle;
    if (condition) {
      *condition != 0 ? follow(at + 1, middle, path, exits) : follow(middle + 1, end, path, exits);
      return end;
    }
    Path other = path;
    follow(at + 1, middle, path, exits);
    follow(middle + 1, end, other, exits);
    path.include(other);
    return end;
  }

  void loop(std::int32_t at, Path& path, Path& exits) {
    const Known first = operand(code_.instructions[at], 0), last = operand(code_.instructions[at], 1);
    if (first && last && *last < *first) return;
    if (first && last && std::uint64_t(*last) - std::uint64_t(*first) < most_trips) {
      for (Bits trip = 0; trip <= *last - *first && path.is_reached; ++trip) {
        values_[at] = *first + trip;
        follow(at + 1, ends_[at], path, exits);
      }
      return;
    }
    values_[at].reset();
    for (Path before = {.is_reached = false}; before != path;) {
      Path trip = before = path;
      follow(at + 1, ends_[at], trip, exits);
      path.include(trip);
    }
  }

  void set(const Instruction& one, Path& path) const {
    if (const Known element = operand(one, 0)) {
      path.locals[{one.target, *element}] = operand(one, 1);
      return;
    }
    for (Bits element = 0; element < program_[one.variable()].length(); ++element)
      if (Known& value = path.locals[{one.target, element}]; value != operand(one, 1)) value.reset();
  }

  // One of an array's elements, which may not be known itself.
  static Known element_of(const std::vector<Bits>& values, Known element) {
    if (element && std::uint64_t(*element) < values.size()) return values[*element];
    return std::ranges::count(values, values[0]) == std::ssize(values) ? Known(values[0]) : Known();
  }

  void write(const Instruction& one) {
    const Field& field = program_[one.field()];
    const Known at_rest = element_of(state_[field.initial], operand(one, 0)),
                value = values_[one.operands.back().index];
    const Combine how = one.op == Op::Store ? Combine::Assign : Combine(one.immediate);
    const Known after =
        at_rest && value && how != Combine::Assign ? combined(how, field.type, *at_rest, *value) : value;
    if (rest_.change == nullptr && (!is_blank_ || !after || after != at_rest))
      std::tie(rest_.change, rest_.written) = std::pair(&one, after);
  }

  Known get(const Instruction& one, const Path& path) const {
    const Known element = operand(one, 0);
    if (program_[one.variable()].kind != Variable::Kind::Local)
      return element_of(state_[one.variable()], element);
    const auto found = element ? path.locals.find({one.target, *element}) : path.locals.end();
    return found == path.locals.end() ? Known() : found->second;
  }

  Known value_of(const Instruction& one, const Path& path) const {
    switch (one.op) {
      case Op::Constant: return one.immediate;
      case Op::Seed: return state_.seed;
      case Op::Generation: return state_.generation;
      case Op::Ordinal: return state_.ordinal;
      case Op::Given: return state_.given[one.target];
      case Op::Loaded: return state_.loaded[one.target];
      case Op::Get: return get(one, path);
      case Op::Load:
        return is_blank_ ? element_of(state_[program_[one.field()].initial], operand(one, 0)) : Known();
      case Op::DrawChance:
        return operand(one, 1) == 0 ? Known(0) : operand(one, 1) == prelude::certain ? Known(1) : Known();
      default: return is_arithmetic(one.op) ? arithmetic(one) : Known();
    }
  }

  Known arithmetic(const Instruction& one) const {
    std::array<Known, 3> given = {0, 0, 0};
    for (std::size_t n = 0; n < one.operands.size(); ++n) given[n] = operand(one, n);
    const auto [a, b, c] = given;
    if (a && b && c) return evaluate(one, code_[one.operands.back()].type, *a, *b, *c);
    if (one.op == Op::Select) return a ? (*a != 0 ? b : c) : b == c ? b : Known();
    if ((one.op == Op::And || (one.op == Op::Multiply && one.type == Type::Int)) && (a == 0 || b == 0))
      return 0;
    if (one.op == Op::Or && one.type == Type::Bool && (a == 1 || b == 1)) return 1;
    return std::nullopt;
  }

  const Program& program_;
  const Code& code_;
  const State& state_;
  bool is_blank_;
  std::vector<Known> values_;
  std::vector<std::int32_t> ends_;  // Of each region, or of an If's first arm.
  Rest rest_;
};

}  // namespace

Rest rest_of(const Program& program, const Code& rule, const State& state) {
  return Prover(program, rule, state, true).run();
}

bool may_write(const Program& program, const Code& rule, const State& state) {
  return Prover(program, rule, state, false).run().change != nullptr;
}

}  // namespace gcac::plane
