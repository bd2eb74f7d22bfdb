#include "compiler/strategy/adders.hpp"

#include <algorithm>

#include "compiler/passes/facts.hpp"

namespace gcac::strategy {

using logic::Signal;

Number Number::constant(std::int64_t value) {
  Number number{{}, value < 0};
  for (int n = 0; n < passes::Range{value, value}.bits(); ++n)
    number.bits.push_back(Signal::constant((value >> n & 1) != 0));
  return number;
}

void WeightedSum::add(Signal signal, std::uint64_t weight) {
  if (signal.complemented()) constant += weight;
  if (signal.is_constant()) return;
  weights[signal.node()] += signal.complemented() ? -weight : weight;
  if (weights[signal.node()] == 0) weights.erase(signal.node());
}

void WeightedSum::add(const Number& number, std::uint64_t weight) {
  for (std::size_t n = 0; n < number.bits.size(); ++n)
    add(number.bits[n], (number.is_signed && n + 1 == number.bits.size() ? -weight : weight) << n);
}

void WeightedSum::add(const WeightedSum& other, std::uint64_t weight) {
  constant += other.constant * weight;
  for (const auto& [node, own] : other.weights) add(Signal(node), own * weight);
}

void BitHeap::add(Signal signal, std::uint64_t weight) {
  // -w * b is w * (not b) - w.
  if (std::int64_t(weight) < 0) {
    constant_ += weight;
    signal = ~signal;
    weight = -weight;
  }
  for (std::size_t n = 0; n < columns_.size(); ++n)
    if ((weight >> n & 1) != 0 && signal != logic::false_signal) columns_[n].push_back(signal);
}

void BitHeap::add(const WeightedSum& sum) {
  constant_ += sum.constant;
  for (const auto& [node, weight] : sum.weights) add(Signal(node), weight);
}

std::vector<Signal> BitHeap::total(bool keep) {
  const auto kept = [&](Signal signal) {
    return keep && network_[signal.node()].is_gate() ? network_.keep(signal) : signal;
  };
  std::vector<Signal> bits;
  for (std::size_t n = 0; n < columns_.size(); ++n) {
    std::deque<Signal>& column = columns_[n];
    const auto take = [&] {
      if (column.empty()) return logic::false_signal;
      const Signal first = column.front();
      column.pop_front();
      return first;
    };
    if ((constant_ >> n & 1) != 0) column.push_back(logic::true_signal);
    while (column.size() > 1) {
      const Signal a = take(), b = take(), c = take();
      column.push_back(kept(network_.xor3(a, b, c)));
      if (n + 1 < columns_.size()) columns_[n + 1].push_back(kept(network_.majority(a, b, c)));
    }
    bits.push_back(take());
  }
  return bits;
}

Signal is_equal(logic::Network& network, const Number& a, const Number& b) {
  Signal equal = logic::true_signal;
  for (std::int64_t n = 0; n <= std::max(std::ssize(a.bits), std::ssize(b.bits)); ++n)
    equal = network.lut(logic::table_a & ~(logic::table_b ^ logic::table_c), equal, a[n], b[n]);
  return equal;
}

Signal is_less(logic::Network& network, const Number& a, const Number& b) {
  const std::int64_t sign = std::max(std::ssize(a.bits), std::ssize(b.bits));
  Signal less = logic::false_signal;
  for (std::int64_t n = 0; n < sign; ++n) less = network.majority(less, ~a[n], b[n]);
  return network.majority(less, a[sign], ~b[sign]);
}

}  // namespace gcac::strategy
