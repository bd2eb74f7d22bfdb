#include <array>

#include "compiler/codegen/kernels.hpp"

namespace gcac::codegen {
namespace {

struct Formula {
  int cost = 99;
  std::string text;  // With {0}, {1} and {2} for the operands.
};

// Every function of three inputs, by building longer expressions from shorter ones. Processors have
// and-not as one instruction, so it costs the same as the others.
std::array<Formula, 256> shortest_formulas() {
  std::array<Formula, 256> best;
  best[logic::table_a] = {0, "{0}"};
  best[logic::table_b] = {0, "{1}"};
  best[logic::table_c] = {0, "{2}"};
  // In this form a majority shares a ^ b with the sum of the same full adder.
  best[0x96] = {2, "(({0} ^ {1}) ^ {2})"};
  best[0xE8] = {4, "(({0} & {1}) | (({0} ^ {1}) & {2}))"};
  for (int cost = 1; cost <= 5; ++cost) {
    const auto offer = [&](int table, const char* pattern, int a, int b) {
      if (best[table & 0xFF].cost > cost)
        best[table & 0xFF] = {cost,
                              formatted_with(pattern, fmt::make_format_args(best[a].text, best[b].text))};
    };
    for (int a = 0; a < 256; ++a) {
      if (best[a].cost >= cost) continue;
      for (int b = 0; b < 256; ++b) {
        if (best[a].cost + best[b].cost != cost - 1) continue;
        offer(a & b, "({} & {})", a, b);
        offer(a | b, "({} | {})", a, b);
        offer(a ^ b, "({} ^ {})", a, b);
        offer(a & ~b, "({} & ~{})", a, b);
      }
      if (best[a].cost == cost - 1) offer(~a, "(~{})", a, a);
    }
  }
  return best;
}

}  // namespace

std::string formula(logic::Table table, const std::vector<std::string>& operands) {
  static const std::array<Formula, 256> formulas = shortest_formulas();
  const auto operand = [&](std::size_t n) -> const std::string& {
    return operands[std::min(n, operands.size() - 1)];
  };
  const std::string& pattern = formulas[table].text;
  const std::string text = formatted_with(pattern, fmt::make_format_args(operand(0), operand(1), operand(2)));
  return pattern[0] == '(' ? text.substr(1, text.size() - 2) : text;
}

}  // namespace gcac::codegen
