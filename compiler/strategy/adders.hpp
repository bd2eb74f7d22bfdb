#pragma once

// Integer arithmetic in gates.

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "compiler/logic/network.hpp"

namespace gcac::strategy {

// Lowest bit first.
struct Number {
  std::vector<logic::Signal> bits;
  bool is_signed = false;

  static Number constant(std::int64_t value);
  // Any bit, however high.
  logic::Signal operator[](std::int64_t n) const {
    return n < 0                  ? logic::false_signal
           : n < std::ssize(bits) ? bits[n]
           : is_signed            ? bits.back()
                                  : logic::false_signal;
  }
};

// A constant plus a weight for each of some signals, modulo 2^64. Sums stay in this form until their bits
// are needed, so that a whole count becomes one tree of adders.
struct WeightedSum {
  std::map<logic::NodeId, std::uint64_t> weights;
  std::uint64_t constant = 0;

  void add(logic::Signal signal, std::uint64_t weight);
  void add(const Number& number, std::uint64_t weight);
  void add(const WeightedSum& other, std::uint64_t weight);
};

// Bits that wait to be added, by the power of two that each is worth. The first to come are added first.
class BitHeap {
 public:
  BitHeap(logic::Network& network, int width) : network_(network), columns_(width) {}

  void add(logic::Signal signal, std::uint64_t weight);
  void add(const WeightedSum& sum);
  // With `keep`, the adders survive optimisation, so that other rows can share them.
  std::vector<logic::Signal> total(bool keep = false);

 private:
  logic::Network& network_;
  std::vector<std::deque<logic::Signal>> columns_;
  std::uint64_t constant_ = 0;
};

logic::Signal is_equal(logic::Network& network, const Number& a, const Number& b);
logic::Signal is_less(logic::Network& network, const Number& a, const Number& b);

}  // namespace gcac::strategy
