#include "runtime/mpi/reach.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "runtime/support/numbers.hpp"

namespace gcac::mpi {
namespace {

// Beyond this a double is no longer exact, and an integer may have wrapped.
constexpr double largest_exact = 0x1p52;

struct Interval {
  double low = 0, high = 0;

  Interval operator+(Interval other) const { return {low + other.low, high + other.high}; }
  Interval operator*(double factor) const {
    return {std::min(low * factor, high * factor), std::max(low * factor, high * factor)};
  }
  Interval joined(Interval other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  bool within(double first, double last) const { return low >= first && high <= last; }
};

// A value lies in `range`. It is also slope * (the cell's position) + rest, modulo `period` if there is one.
struct Estimate {
  Interval range;
  double slope = 0;
  Interval rest = range;
  std::int64_t period = 0;
  std::optional<Bits> exact = {};
};

Estimate exactly(Bits value) { return {.range = {double(value), double(value)}, .exact = value}; }
Estimate without_period(const Estimate& a) { return a.period == 0 ? a : Estimate{a.range}; }
bool periods_agree(const Estimate& a, const Estimate& b) {
  return a.period == 0 || b.period == 0 || a.period == b.period;
}

Estimate sum(const Estimate& a, const Estimate& b) {
  if (!periods_agree(a, b)) return {a.range + b.range};
  return {a.range + b.range, a.slope + b.slope, a.rest + b.rest, std::max(a.period, b.period)};
}

Estimate scaled(const Estimate& a, double factor) {
  return {a.range * factor, a.slope * factor, a.rest * factor, a.period};
}

Estimate divided(const Estimate& a, double divisor) {
  Estimate quotient = scaled(sum(without_period(a), {{1 - divisor, 0}}), 1 / divisor);
  quotient.range = {std::floor(a.range.low / divisor), std::floor(a.range.high / divisor)};
  return quotient;
}

Estimate wrapped(const Estimate& a, std::int64_t period) {
  if (a.range.within(0, double(period - 1))) return a;
  const Estimate kept = a.period == period ? a : without_period(a);
  return {{0, double(period - 1)}, kept.slope, kept.rest, period};
}

class Estimator {
 public:
  Estimator(const Program& program, const RulePlan& rule, const State& state, Span span, bool now)
      : program_(program),
        grid_(program[rule.grid]),
        code_(rule.links.code),
        state_(state),
        own_{double(span.first), double(span.last - 1)},
        now_(now) {
    for (const auto& [low, high] : rule.links.ranges) {
      const Interval known = {double(low), double(high)};
      values_.push_back(narrowed(estimate(code_.instructions[values_.size()], {known}), known));
    }
  }

  Reach reach(const Link& link) const {
    const Grid& grid = program_[program_[link.field].grid];
    const int axis = grid.rank - 1;
    Estimate position =
        link.position ? values_[link.position.index] : bounded(sum(own(), exactly(link.offset)), grid_, axis);
    if (position.period != state_.extents(grid)[axis]) position = without_period(position);
    return {position.slope, position.rest.low, position.rest.high, position.period != 0};
  }

 private:
  Estimate own() const { return {own_, 1, {0, 0}}; }

  Estimate narrowed(Estimate a, Interval known) const {
    if (a.exact) return a;
    if (!a.range.within(-largest_exact, largest_exact)) return {known};
    const Interval linear = a.period == 0 ? own_ * a.slope + a.rest : a.range;
    // The margin is for slopes such as a third.
    a.range = {std::max({a.range.low, known.low, std::ceil(linear.low - 1e-3)}),
               std::min({a.range.high, known.high, std::floor(linear.high + 1e-3)})};
    return a.slope == 0 ? Estimate{a.range} : a;
  }

  // Of a result that is one of two values.
  template <class Combine>
  Estimate either(const Estimate& a, const Estimate& b, Combine combine) const {
    if (!periods_agree(a, b)) return {combine(a.range, b.range)};
    const double slope = a.slope != 0 ? a.slope : b.slope;
    const auto rest = [&](const Estimate& of) { return of.rest + own_ * (of.slope - slope); };
    return {combine(a.range, b.range), slope, combine(rest(a), rest(b)), std::max(a.period, b.period)};
  }

  Estimate extreme(const Estimate& a, const Estimate& b, bool lowest) const {
    const auto pick = [&](double x, double y) { return lowest ? std::min(x, y) : std::max(x, y); };
    return either(without_period(a), without_period(b), [&](Interval x, Interval y) {
      return Interval{pick(x.low, y.low), pick(x.high, y.high)};
    });
  }

  Estimate bounded(const Estimate& a, const Grid& grid, std::int64_t axis) const {
    const std::int64_t length = state_.extents(grid)[axis];
    const Boundary boundary = grid.boundaries[axis];
    if (a.exact) return exactly(apply_boundary(boundary, *a.exact, length));
    if (boundary == Boundary::Fixed || a.range.within(0, double(length - 1))) return a;
    if (boundary == Boundary::Wrap) return wrapped(a, length);
    Estimate inside = extreme(extreme(a, exactly(0), false), exactly(length - 1), true);
    if (boundary == Boundary::Mirror)
      inside = sum(inside, {{std::min(0.0, double(length) - a.range.high), std::max(0.0, -1 - a.range.low)}});
    inside.range = {std::max(inside.range.low, 0.0), std::min(inside.range.high, double(length - 1))};
    return inside;
  }

  // Only the bits that `mask` can have are changed.
  static std::optional<Estimate> masked(const Estimate& a, Interval mask, Op op) {
    if (op == Op::And) mask = mask * -1 + Interval{-1, -1};
    if (a.slope == 0 || !mask.within(0, 0x1p31)) return std::nullopt;
    const auto most = double(std::bit_ceil(std::uint64_t(mask.high) + 1) - 1);
    return sum(without_period(a), {{op == Op::Or ? 0 : -most, op == Op::And ? 0 : most}});
  }

  Estimate variable(const Instruction& get, const Estimate& unknown) const {
    if (get.target >= std::ssize(program_.variables)) return unknown;
    const Variable::Kind kind = program_[get.variable()].kind;
    if (kind == Variable::Kind::Local || (program_[get.variable()].may_change() && !now_)) return unknown;
    const std::vector<Bits>& values = state_[get.variable()];
    const auto element = [&](double at) {
      return values.begin() + std::int64_t(std::clamp(at, 0.0, double(values.size() - 1)));
    };
    const Interval index = values_[get.operands[0].index].range;
    const auto [low, high] =
        std::minmax_element(element(index.low), element(std::max(index.low, index.high)) + 1);
    if (*low == *high) return exactly(*low);
    return is_real(get.type) ? unknown : Estimate{{double(*low), double(*high)}};
  }

  Estimate estimate(const Instruction& instruction, const Estimate& unknown) const {
    const auto operand = [&](std::size_t n) {
      return n < instruction.operands.size() ? values_[instruction.operands[n].index] : exactly(0);
    };
    const Estimate a = operand(0), b = operand(1), c = operand(2);
    switch (instruction.op) {
      case Op::Constant: return exactly(instruction.immediate);
      case Op::Generation: return now_ ? exactly(state_.generation) : unknown;
      case Op::Get: return variable(instruction, unknown);
      case Op::Bound: return bounded(a, program_[instruction.grid()], instruction.immediate);
      case Op::Loop:
        return either(without_period(a), without_period(b),
                      [](Interval x, Interval y) { return x.joined(y); });
      case Op::DrawBelow:
      case Op::WordsBelow: return {{0, std::max(b.range.high - 1, 0.0)}};
      case Op::Coordinate:
        if (instruction.immediate == grid_.rank - 1) return own();
        return {{0, double(state_.extents(grid_)[instruction.immediate] - 1)}};
      default: break;
    }
    if (!is_arithmetic(instruction.op)) return unknown;
    if (a.exact && b.exact && c.exact)
      return exactly(
          evaluate(instruction, code_[instruction.operands.back()].type, *a.exact, *b.exact, *c.exact));
    if (instruction.op == Op::Select && a.exact) return *a.exact != 0 ? b : c;
    return instruction.type == Type::Int ? arithmetic(instruction, a, b, c).value_or(unknown) : unknown;
  }

  std::optional<Estimate> arithmetic(const Instruction& instruction, const Estimate& a, const Estimate& b,
                                     const Estimate& c) const {
    const bool is_divisor = b.exact && *b.exact > 0, is_shift = b.exact && b.range.within(0, 52);
    switch (instruction.op) {
      case Op::Add: return sum(a, b);
      case Op::Subtract: return sum(a, scaled(b, -1));
      case Op::Negate: return scaled(a, -1);
      case Op::Multiply:
        if (a.exact || b.exact) return a.exact ? scaled(b, a.range.low) : scaled(a, b.range.low);
        return Estimate{(a.range * b.range.low).joined(a.range * b.range.high)};
      case Op::ShiftLeft: return is_shift ? std::optional(scaled(a, std::exp2(b.range.low))) : std::nullopt;
      case Op::ShiftRight: return is_shift ? std::optional(divided(a, std::exp2(b.range.low))) : std::nullopt;
      case Op::FloorDivide: return is_divisor ? std::optional(divided(a, b.range.low)) : std::nullopt;
      case Op::Modulo:
        if (!is_divisor) return std::nullopt;
        // A remainder by the grid's length is a `wrap` written out. Any other is just a small number.
        return *b.exact == state_.extents(grid_)[grid_.rank - 1] ? wrapped(a, *b.exact)
                                                                 : Estimate{{0, b.range.low - 1}};
      case Op::Min:
      case Op::Max: return extreme(a, b, instruction.op == Op::Min);
      case Op::And:
      case Op::Or:
      case Op::Xor:
        return a.slope != 0 ? masked(a, b.range, instruction.op) : masked(b, a.range, instruction.op);
      case Op::Select: return either(b, c, [](Interval x, Interval y) { return x.joined(y); });
      case Op::WrapUnsigned:
      case Op::WrapSigned: {
        const double half = std::exp2(double(instruction.immediate - 1));
        const double lowest = instruction.op == Op::WrapSigned ? -half : 0;
        return a.range.within(lowest, lowest + 2 * half - 1) ? std::optional(a) : std::nullopt;
      }
      default: return std::nullopt;
    }
  }

  const Program& program_;
  const Grid& grid_;
  const Code& code_;
  const State& state_;
  Interval own_;
  bool now_;
  std::vector<Estimate> values_;
};

}  // namespace

Spans Reach::from(Span span, std::int64_t length) const {
  if (span.length() <= 0) return {};
  const Interval ends = Interval{double(span.first), double(span.last - 1)} * slope + Interval{low, high};
  if (!ends.within(-largest_exact, largest_exact)) return {{0, length}};
  const auto first = std::int64_t(std::ceil(ends.low - 1e-3)),
             last = std::int64_t(std::floor(ends.high + 1e-3)) + 1;
  if (!wraps) return within({{first, last}}, {0, length});
  const std::int64_t start = apply_boundary(Boundary::Wrap, first, length), end = start + (last - first);
  return united(within({{start, end}}, {0, length}), within({{0, end - length}}, {0, length}), 1, length);
}

std::vector<Reach> reaches_of(const Program& program, const RulePlan& rule, const State& state, Span span,
                              bool now) {
  const Estimator estimator(program, rule, state, span, now);
  std::vector<Reach> reaches;
  reaches.reserve(rule.links.links.size());
  for (const Link& link : rule.links.links) reaches.push_back(estimator.reach(link));
  return reaches;
}

Spans united(Spans a, const Spans& b, std::int64_t grain, std::int64_t length) {
  a.insert(a.end(), b.begin(), b.end());
  std::ranges::sort(a);
  Spans all;
  for (const Span span : a) {
    const Span whole = {span.first / grain * grain, std::min(divide_up(span.last, grain) * grain, length)};
    if (all.empty() || all.back().last < whole.first) all.push_back(whole);
    all.back().last = std::max(all.back().last, whole.last);
  }
  return all;
}

Spans within(const Spans& spans, Span window) {
  Spans inside;
  for (const Span span : spans)
    if (const Span part = {std::max(span.first, window.first), std::min(span.last, window.last)};
        part.length() > 0)
      inside.push_back(part);
  return inside;
}

}  // namespace gcac::mpi
