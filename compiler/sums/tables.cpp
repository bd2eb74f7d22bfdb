#include "compiler/sums/tables.hpp"

#include <algorithm>
#include <bit>

namespace gcac::sums {
namespace {

using passes::Range;

ScalarType modular_type(const Range& sums) {
  const auto bits = int(std::bit_width((std::uint64_t(sums.high) - std::uint64_t(sums.low)) | 1));
  return bits > 62 ? ScalarType() : ScalarType{ScalarType::Kind::Unsigned, bits};
}

}  // namespace

Range Convolver::range(double positive, double negative) const {
  Range one = {0, 0};
  for (const Value term : convolution.terms) one = one.joined(nest.facts[term.index].range);
  const double low = positive * double(one.low) - negative * double(one.high),
               high = positive * double(one.high) - negative * double(one.low);
  // Beyond this a double is not exact.
  return high - low > 0x1p52 ? Range() : Range{std::int64_t(low), std::int64_t(high)};
}

Value lifted(Coder& out, Value residue, const Range& sums) {
  const ScalarType type = modular_type(sums);
  if (type.width == 64) return residue;
  return out.apply(Op::Add, out.wrapped(out.apply(Op::Add, residue, -sums.low), type), sums.low);
}

Table Convolver::exact(const std::string& name, const Padding& padding, const Range& sums) const {
  const ScalarType type = sums.joined({0, 1}).type();
  return scratch.table(name, padding, type, convolution.terms.size());
}

Table Convolver::modular(const std::string& name, const Padding& padding, const Range& sums) const {
  Table table = scratch.table(name, padding, modular_type(sums), convolution.terms.size());
  table.is_modular = true;
  return table;
}

Value Convolver::term_at(Coder& out, std::size_t term, const Padding* padding) const {
  std::map<Value, Value> known;
  for (const auto& [position, axis] : nest.positions)
    known[position] = out.apply(Op::Add, out.add(Op::Coordinate, {}, -1, axis),
                                padding != nullptr ? out.get(padding->origin[axis]) : out.integer(0));
  return nest.copy(convolution.terms[term], out, known);
}

Table Convolver::terms(const Padding& padding) const {
  const Table table = exact("terms", padding, range(1));
  scratch.fill(table, [&](Coder& out, std::size_t term) { return term_at(out, term, &padding); });
  return table;
}

Table Convolver::prefix(const Table& source, const Range& sums) const {
  Padding padding = source.padding;
  padding.margin[0] =
      scratch.derived("margin", scratch.setup.apply(Op::Add, scratch.setup.get(padding.margin[0]), 1));
  const Table table = modular("prefix", padding, sums);
  scratch.scan({source.field, table.field, {1, 0, 0}});
  return table;
}

Table Convolver::gather(const Table& source, const TapList& taps, const Range& sums) const {
  const Table total = modular("total", scratch.padding({}, {}), sums);
  scratch.gather({source.field, total.field, taps.offsets, taps.weights, taps.count, source.padding.origin});
  return total;
}

}  // namespace gcac::sums
