#include "compiler/notation/neighbourhoods.hpp"

#include <algorithm>

namespace gcac::notation {
namespace {

constexpr int max_gaussian_range = 50;

// Whether the offset (x, y) is in a shape of range r.
using Membership = bool (*)(int x, int y, int r);

struct Shape {
  char letter;
  Membership has;
  // The same in our language, where {0} is r, {1} is r * r and {2} is r * (r + 1).
  std::string_view test;
};

// The hexagonal ones, H, A and 3, are on Golly's sheared grid.
constexpr Shape shapes[] = {
    {'M', [](int, int, int) { return true; }},
    {'N', [](int x, int y, int r) { return std::abs(x) + std::abs(y) <= r; }},
    {'C', [](int x, int y, int r) { return x * x + y * y <= r * (r + 1); },
     "c.dx * c.dx + c.dy * c.dy <= {2}"},
    {'2', [](int x, int y, int r) { return x * x + y * y <= r * r; }, "c.dx * c.dx + c.dy * c.dy <= {1}"},
    {'H', [](int x, int y, int r) { return std::abs(x - y) <= r; }, "abs(c.dx - c.dy) <= {0}"},
    {'B', [](int x, int y, int) { return (x + y) % 2 != 0; }, "(c.dx + c.dy) % 2 == 1"},
    {'D', [](int x, int y, int) { return (x + y) % 2 == 0; }, "(c.dx + c.dy) % 2 == 0"},
    {'+', [](int x, int y, int) { return x * y == 0; }, "c.dx * c.dy == 0"},
    {'X', [](int x, int y, int) { return std::abs(x) == std::abs(y); }, "abs(c.dx) == abs(c.dy)"},
    {'*', [](int x, int y, int) { return x * y == 0 || std::abs(x) == std::abs(y); },
     "(c.dx * c.dy == 0 or abs(c.dx) == abs(c.dy))"},
    {'#', [](int x, int y, int) { return std::abs(x) == 1 || std::abs(y) == 1; },
     "(abs(c.dx) == 1 or abs(c.dy) == 1)"},
    {'A', [](int x, int y, int) { return x * y == 0 || x == y; }, "(c.dx * c.dy == 0 or c.dx == c.dy)"},
    {'3', [](int x, int y, int) { return x + y < 0 ? x * y == 0 : x == y; },
     "(c.dx + c.dy < 0 ? c.dx * c.dy == 0 : c.dx == c.dy)"}};

// In reading order.
std::vector<Point> square_of(int range) {
  std::vector<Point> offsets;
  for (int y = -range; y <= range; ++y)
    for (int x = -range; x <= range; ++x) offsets.push_back({x, y});
  return offsets;
}

WideNeighbourhood of_shape(const Shape& shape, int range) {
  const int size = int(std::ranges::count_if(
      square_of(range), [&](Point at) { return at != Point{} && shape.has(int(at[0]), int(at[1]), range); }));
  const std::string test = formatted(fmt::runtime(shape.test), range, range * range, range * (range + 1));
  return {.count = formatted("count(c in {}({}): {}{}{{0}})", shape.letter == 'N' ? "von_neumann" : "moore",
                             range, test, test.empty() ? "" : " and "),
          .highest = size,
          .crowded = size};
}

// A weight falls off in even steps along each axis. The cell itself has the greatest.
WideNeighbourhood gaussian(int range, const RuleString& rule) {
  if (range > max_gaussian_range)
    throw rule.fault(formatted("the range of NG must be from 1 to {}", max_gaussian_range));
  const int peak = (range + 1) * (range + 1);
  return {.count = formatted("sum(c in moore({0}): ({1} - abs(c.dx)) * ({1} - abs(c.dy)) * int({{0}})) + "
                             "{2} * int({{1}})",
                             range, range + 1, peak),
          .highest = peak * peak,
          .crowded = peak * peak};
}

std::vector<int> hexadecimal_digits(std::string_view text, const RuleString& rule) {
  std::vector<int> digits;
  for (const char letter : text) {
    const std::size_t digit = std::string_view("0123456789abcdef").find(letter);
    if (digit == text.npos)
      throw rule.fault(formatted("{} is not a hexadecimal digit", patterns::excerpt({&letter, 1})));
    digits.push_back(int(digit));
  }
  return digits;
}

// A bit for each cell but the centre.
WideNeighbourhood custom(std::string_view text, int range, const RuleString& rule) {
  const std::vector<int> digits = hexadecimal_digits(text, rule);
  std::vector<Point> square = square_of(range), offsets;
  std::erase(square, Point{});
  if (digits.size() * 4 != square.size())
    throw rule.fault(formatted("N@ needs {} hexadecimal digits at this range", square.size() / 4));
  for (std::size_t k = 0; k < square.size(); ++k)
    if (digits[k / 4] >> (3 - k % 4) & 1) offsets.push_back(square[k]);
  const int size = int(offsets.size());
  if (size == 0) return {.count = "0"};
  return {.declarations = formatted("neighborhood around = {};\n", offsets_text(offsets)),
          .count = "count(c in around: {0})",
          .highest = size,
          .crowded = size};
}

std::vector<std::int32_t> state_weights(std::string_view text, int states, const RuleString& rule) {
  const std::vector<int> weights = hexadecimal_digits(text, rule);
  if (std::ssize(weights) != states || weights[0] != 0)
    throw rule.fault(formatted("the states need {} weights, of which the first is 0", states));
  return weights;
}

// One or two digits for each cell, whose highest bit is the sign; then, after a comma, one for each state.
WideNeighbourhood weighted(std::string_view text, int range, int states, const RuleString& rule) {
  const std::size_t comma = text.find(',');
  const std::vector<int> digits = hexadecimal_digits(text.substr(0, comma), rule);
  const std::vector<Point> square = square_of(range);
  const bool is_wide = digits.size() == 2 * square.size();
  if (digits.size() != square.size() && !is_wide)
    throw rule.fault(
        formatted("NW needs {} or {} hexadecimal digits at this range", square.size(), 2 * square.size()));
  const std::vector<std::int32_t> of_state =
      comma == text.npos ? std::vector{0, 1} : state_weights(text.substr(comma + 1), states, rule);

  WideNeighbourhood result = {.is_weighted = true};
  std::vector<std::int32_t> weights;
  for (std::size_t k = 0; k < square.size(); ++k) {
    const int code = is_wide ? 16 * digits[2 * k] + digits[2 * k + 1] : digits[k], sign = is_wide ? 128 : 8;
    weights.push_back(code < sign ? code : sign - code);
    result.highest += std::max(weights[k], 0) * std::ranges::max(of_state);
    result.crowded += weights[k] * of_state[1];
  }
  result.declarations = formatted("const weight: i8[{0}][{0}] = {1};\n", 2 * range + 1,
                                  array_text(weights, 2 * range + 1, true));
  const auto sum_of = [&](std::string_view neighbour, std::string_view itself) {
    return formatted("sum(c in moore({0}): weight[c.dy + {0}][c.dx + {0}] * {1}) + weight[{0}][{0}] * {2}",
                     range, neighbour, itself);
  };
  if (of_state.size() > 2) {
    result.declarations +=
        formatted("const state_weight: u4[{}] = {};\n", states, array_text(of_state, 32, false));
    result.count = sum_of("state_weight[`c`]", "state_weight[state]");
  } else {
    result.count = sum_of("int({0})", "int({1})");
    if (of_state[1] != 1) result.count = formatted("{} * ({})", of_state[1], result.count);
  }
  return result;
}

WideNeighbourhood unspelled(char letter, std::string_view rest, int range, int states,
                            const RuleString& rule) {
  if (letter == 'L' || rest.ends_with('l'))
    throw rule.fault("the triangular neighbourhood (L) is not supported");
  // This only says how Golly draws the cells.
  if (rest.ends_with('h')) rest.remove_suffix(1);
  if (letter == '@') return custom(rest, range, rule);
  if (letter == 'W') return weighted(rest, range, states, rule);
  const Shape* const shape = std::ranges::find(shapes, letter, &Shape::letter);
  if (!rest.empty() || (shape == std::end(shapes) && letter != 'G'))
    throw rule.fault("the neighbourhood must be N and one of M N C 2 B D + X * # H A 3 G @ W");
  return letter == 'G' ? gaussian(range, rule) : of_shape(*shape, range);
}

}  // namespace

WideNeighbourhood wide_neighbourhood(std::string_view text, int range, int states, const RuleString& rule) {
  std::string spelling(text.empty() ? " " : text);
  for (char& letter : spelling) letter = char(std::toupper(static_cast<unsigned char>(letter)));
  WideNeighbourhood result = unspelled(spelling[0], text.substr(!text.empty()), range, states, rule);
  result.spelling = spelling;
  return result;
}

}  // namespace gcac::notation
