#include "compiler/strategy/estimate.hpp"

#include <algorithm>

#include "compiler/passes/accesses.hpp"
#include "compiler/passes/passes.hpp"

namespace gcac::strategy {
namespace {

// What real kernels reach in a second. A core finds most of its bytes in the cache.
constexpr Work gpu_rates = {.bytes = 2.7e12, .operations = 2.97e13, .gates = 1.647e13};
constexpr Work cpu_rates = {.bytes = 4e10, .operations = 5e10, .gates = 4e10};
constexpr double link_operations = 5;

}  // namespace

double seconds_of(const Work& work, const Aim& aim) {
  const Work& rates = aim.target == Target::Cuda ? gpu_rates : cpu_rates;
  const double memory = work.bytes / (rates.bytes * (aim.tuning.bandwidth.value_or(100) / 100.0)),
               arithmetic = work.operations / rates.operations + work.gates / rates.gates;
  // Memory traffic and arithmetic overlap, but never wholly.
  return std::max(memory, arithmetic) + 0.25 * std::min(memory, arithmetic);
}

double seconds_alone(const passes::Context& context, const passes::Body& body, const Aim& aim, bool is_tiled,
                     std::optional<double> operations) {
  const passes::Accesses accesses = passes::accesses_of(context, body);
  auto bytes = double(accesses.read_bytes + accesses.stored_bytes);
  // Link writes have a kernel of their own, and their claims another.
  for (const auto& [id, access] : accesses.fields)
    if (access.is_linked)
      bytes += double(context.program[id].length() *
                      (3 * context.program[id].type.bytes() + (access.is_claimed ? 16 : 0)));
  // A GPU's first cache serves a neighbour far slower than a register does. A tile loads it once for many
  // cells.
  const auto is_of_neighbour = [&](Value link) {
    return body[link].op != Op::LoadNear || body.offset(body[link]) != Coordinates();
  };
  const double links = aim.target == Target::Cuda && !is_tiled
                           ? double(std::ranges::count_if(accesses.links, is_of_neighbour))
                           : 0;
  return seconds_of({bytes, 1 + operations.value_or(cost_of(body)) + link_operations * links}, aim);
}

double cost_of(const Instruction& instruction) {
  const double width = instruction.type == Type::F64 ? 2 : 1;
  switch (instruction.op) {
    case Op::Constant:
    case Op::Coordinate:
    case Op::End: return 0;
    case Op::Divide:
    case Op::Sqrt:
    case Op::FloorDivide:
    case Op::Modulo:
    case Op::Bound: return 8 * width;
    case Op::Substream:
    case Op::DrawChance:
    case Op::DrawDigits:
    case Op::DrawBelow:
    case Op::DrawWords:
    case Op::Call: return 40;
    case Op::WordsNormal: return 60;
    default: return instruction.op >= Op::Exp && instruction.op <= Op::Viridis ? 30 * width : width;
  }
}

double cost_of(const passes::Body& body) {
  // A loop whose length is not known here is probably over a grid.
  std::vector<double> trips = {1};
  double cost = 0;
  for (Value at{0}; at.index < body.code.size(); ++at.index) {
    const Op op = body[at].op;
    if (!body.of(at).is_uniform()) cost += trips.back() * cost_of(body[at]);
    if (op == Op::Loop || op == Op::If)
      trips.push_back(trips.back() * (op == Op::Loop ? std::min(body.of(at).range.count(), 1000.0)
                                      : passes::skips_a_colour(body[at]) ? 0.5
                                                                         : 1));
    if (op == Op::End) trips.pop_back();
  }
  return cost;
}

}  // namespace gcac::strategy
