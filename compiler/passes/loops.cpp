#include "compiler/passes/loops.hpp"

#include <algorithm>
#include <map>

#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

// Below this mean length, rows cost more to start than they save.
constexpr std::size_t shortest_rows = 3;

// A variable's value is one that came from elsewhere, plus some of the terms that are added on the way to it.
class Accumulation {
 public:
  Accumulation(const Context& context, const Body& body)
      : context_(context), body_(body), trips_(trip_counts(body)) {
    for (const Instruction& set : body.code.instructions)
      if (set.op == Op::Set && is_scalar(set.variable())) sources[set.variable()].push_back(set.operands[1]);
  }

  std::optional<Range> range_of(VariableId variable) const {
    double low = 0, high = 0, losses = 0, gains = 0;
    std::set<Value> seen;
    for (std::vector<Value> open = sources.at(variable); !open.empty();) {
      const Value value = open.back();
      open.pop_back();
      if (!seen.insert(value).second) continue;
      const Instruction& instruction = body_[value];
      const std::vector<Value>& operands = instruction.operands;
      const Op op = instruction.op;
      if (const Range range = body_.of(value).range; range.fits_i32()) {
        low = std::min(low, double(range.low));
        high = std::max(high, double(range.high));
      } else if (op == Op::Get && sources.contains(instruction.variable())) {
        std::ranges::copy(sources.at(instruction.variable()), std::back_inserter(open));
      } else if (op == Op::Select || op == Op::Min || op == Op::Max) {
        open.insert(open.end(), operands.end() - 2, operands.end());
      } else if (op == Op::Add || op == Op::Subtract) {
        const int side = op == Op::Add && body_.of(operands[0]).range.fits_i32() ? 0 : 1;
        const Range term = body_.of(operands[side]).range;
        const double sign = op == Op::Add ? 1 : -1, times = sign * trips_[value.index];
        losses += std::min({0.0, times * double(term.low), times * double(term.high)});
        gains += std::max({0.0, times * double(term.low), times * double(term.high)});
        open.push_back(operands[1 - side]);
      } else {
        return std::nullopt;
      }
    }
    if (low + losses < -0x1p30 || high + gains >= 0x1p30) return std::nullopt;
    return Range{std::int64_t(low + losses), std::int64_t(high + gains)};
  }

  std::map<VariableId, std::vector<Value>> sources;  // Of each scalar variable.

 private:
  bool is_scalar(VariableId id) const { return context_.program[id].shape.empty(); }

  const Context& context_;
  const Body& body_;
  std::vector<double> trips_;
};

// A loop's trips, in stretches along which x rises by one and y and z stay.
struct Rows {
  std::map<VariableId, int> axes;  // The tables of offsets that the counter indexes.
  VariableId along_x;
  std::vector<std::int64_t> starts;  // The counter at each, and one beyond the last.
};

std::optional<Rows> rows_of(const Context& context, const Body& body, Value loop, std::int32_t end) {
  if (!std::ranges::all_of(body[loop].operands, [&](Value one) { return body[one].op == Op::Constant; }))
    return std::nullopt;
  Rows rows;
  for (Value at = loop; at.index < end; ++at.index) {
    if (body[at].op == Op::Exit) return std::nullopt;
    for (int axis = 0; axis < 3 && body[at].op == Op::Load; ++axis) {
      Value position = body[at].operands[1 + axis];
      while (body[position].op == Op::Bound) position = body[position].operands[0];
      for (const auto [value, negated] : terms_of(body.code, position).terms) {
        const Instruction& entry = body[value];
        if (entry.op != Op::Get || entry.operands[0] != loop ||
            context.program[entry.variable()].kind != Variable::Kind::Constant)
          continue;
        rows.axes.emplace(entry.variable(), axis);
        if (axis == 0) rows.along_x = entry.variable();
      }
    }
  }
  const Range trips = body.of(loop).range;
  const auto covers = [&](const auto& table) {
    return trips.within(0, context.program[table.first].length() - 1);
  };
  if (!rows.along_x || !std::ranges::all_of(rows.axes, covers) ||
      !context.variables[rows.along_x.index].within(-max_extent, max_extent))
    return std::nullopt;
  for (std::int64_t trip = trips.low; trip <= trips.high; ++trip) {
    const auto goes_on = [&](const auto& table) {
      const std::vector<Bits>& offsets = context.program[table.first].values;
      return offsets[trip] == offsets[trip - 1] + (table.first == rows.along_x);
    };
    if (trip == trips.low || !std::ranges::all_of(rows.axes, goes_on)) rows.starts.push_back(trip);
  }
  if (double(shortest_rows * rows.starts.size()) > trips.count()) return std::nullopt;
  rows.starts.push_back(trips.high + 1);
  return rows;
}

// Opens the two loops. Returns the old counter, and leaves what replaces each table's entry in `offsets`.
Value open_rows(Context& context, Simplifier& out, const Rows& rows, std::map<VariableId, Value>& offsets) {
  const std::int64_t count = std::ssize(rows.starts) - 1;
  const Value row = out.add({Op::Loop, Type::Int, -1, 0, {out.integer(0), out.integer(count - 1)}, 0, "row"});
  const auto by_row = [&](const std::string& name, const auto& entry) {
    Variable table = {name, Variable::Kind::Constant, {}, {count}};
    for (std::int64_t n = 0; n < count; ++n)
      table.values.push_back(entry(rows.starts[n], rows.starts[n + 1] - 1));
    const auto [low, high] = std::ranges::minmax(table.values);
    if (Range{low, high}.fits_i32()) table.type.width = 32;
    return out.add(Op::Get, {row}, context.add_variable(std::move(table)).index);
  };
  for (const auto& [table, axis] : rows.axes) {
    const std::vector<Bits> values = context.program[table].values;
    offsets[table] =
        by_row("offset", [&](std::int64_t first, std::int64_t /*last*/) { return values[first]; });
  }
  const std::vector<Bits> dx = context.program[rows.along_x].values;
  const Value last_dx =
      by_row("last_dx", [&](std::int64_t /*first*/, std::int64_t last) { return dx[last]; });
  const Value shift =
      by_row("shift", [&](std::int64_t first, std::int64_t /*last*/) { return first - dx[first]; });
  Value& along = offsets[rows.along_x];
  along = out.add({Op::Loop, Type::Int, -1, 0, {along, last_dx}, 0, "dx"});
  return out.add(Op::Add, {along, shift});
}

}  // namespace

std::vector<std::int32_t> region_ends(const Code& code) {
  std::vector<std::int32_t> ends(code.size()), open;
  for (std::int32_t at = 0; at < code.size(); ++at) {
    const Op op = code.instructions[at].op;
    if (op == Op::Else || op == Op::End) {
      ends[open.back()] = at;
      open.pop_back();
    }
    if (op >= Op::If && op <= Op::Block) open.push_back(at);
  }
  return ends;
}

std::vector<double> trip_counts(const Body& body) {
  std::vector<double> counts, open = {1};
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Op op = body[at].op;
    counts.push_back(open.back());
    if (op == Op::If || op == Op::Loop)
      open.push_back(std::min(1e100, open.back() * (op == Op::If ? 1 : body.of(at).range.count())));
    if (op == Op::End) open.pop_back();
  }
  return counts;
}

Body narrow_variables(Context& context, const Body& body) {
  const Accumulation accumulation(context, body);
  for (const auto& [id, sources] : accumulation.sources) {
    ScalarType& type = context.program.variables[id.index].type;
    if (type.computed() != Type::Int || context.variables[id.index].fits_i32()) continue;
    if (const std::optional<Range> range = accumulation.range_of(id)) {
      context.variables[id.index] = *range;
      type = {ScalarType::Kind::Signed, 31};
    }
  }
  return rewrite(context, body, [](Simplifier& out, Instruction one) { return out.add(std::move(one)); });
}

Body split_into_rows(Context& context, const Body& body) {
  const std::vector<std::int32_t> ends = region_ends(body.code);
  std::map<Value, std::map<VariableId, Value>> offsets;  // By loop.
  std::set<std::int32_t> doubled_ends;
  Value at;
  return rewrite(context, body, [&](Simplifier& out, Instruction instruction) {
    ++at.index;
    if (instruction.op == Op::Loop)
      if (const std::optional<Rows> rows = rows_of(context, body, at, ends[at.index])) {
        doubled_ends.insert(ends[at.index]);
        return open_rows(context, out, *rows, offsets[at]);
      }
    if (instruction.op == Op::Get)
      if (const auto loop = offsets.find(body[at].operands[0]);
          loop != offsets.end() && loop->second.contains(instruction.variable()))
        return loop->second[instruction.variable()];
    if (doubled_ends.contains(at.index)) out.add(Op::End);
    return out.add(std::move(instruction));
  });
}

}  // namespace gcac::passes
