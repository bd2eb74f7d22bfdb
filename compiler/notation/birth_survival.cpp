// Rules over the nearest cells: by their number, by Hensel's letters for their shapes, or by a whole map.

#include <algorithm>
#include <bit>
#include <bitset>

#include "compiler/notation/rule_string.hpp"
#include "runtime/patterns/pattern.hpp"
#include "runtime/support/files.hpp"

namespace gcac::notation {
namespace {

using patterns::is_digit;

struct Surround {
  std::string_view suffix;
  std::string_view name;
  std::vector<Point> block;  // In reading order, with the cell itself in the middle.

  int neighbours() const { return int(block.size()) - 1; }
};

const std::array<Surround, 3>& surrounds() {
  static const std::array<Surround, 3> all = {{
      {"", "moore", {{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {0, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}}},
      {"V", "von_neumann", {{0, -1}, {-1, 0}, {0, 0}, {1, 0}, {0, 1}}},
      // Golly shears a hexagonal grid into a square one.
      {"H", "sheared_hex", {{-1, -1}, {0, -1}, {-1, 0}, {0, 0}, {1, 0}, {0, 1}, {1, 1}}},
  }};
  return all;
}

// The eight neighbours clockwise, north in the highest bit.
using Ring = std::uint8_t;
using Rings = std::bitset<256>;

// One of each shape. Five to seven neighbours take the letter of their complement.
constexpr std::pair<char, Ring> hensel_shapes[] = {
    {'c', 0b01000000}, {'e', 0b10000000},

    {'a', 0b11000000}, {'c', 0b01010000}, {'e', 0b10100000}, {'i', 0b10001000}, {'k', 0b10010000},
    {'n', 0b01000100},

    {'a', 0b11100000}, {'c', 0b01010100}, {'e', 0b10101000}, {'i', 0b11000001}, {'j', 0b11000010},
    {'k', 0b10100100}, {'n', 0b11010000}, {'q', 0b11000100}, {'r', 0b11001000}, {'y', 0b10010100},

    {'a', 0b11110000}, {'c', 0b01010101}, {'e', 0b10101010}, {'i', 0b11011000}, {'j', 0b11001010},
    {'k', 0b11010010}, {'n', 0b11010001}, {'q', 0b11100100}, {'r', 0b11101000}, {'t', 0b11001001},
    {'w', 0b11000110}, {'y', 0b11010100}, {'z', 0b11001100}};

// Every turn and reflection of a shape; none if this count has no such letter.
Rings rings_of(int count, char letter) {
  Rings rings;
  for (const auto& [name, shape] : hensel_shapes) {
    if (name != letter || std::popcount(shape) != std::min(count, 8 - count)) continue;
    const Ring ring = count > 4 ? Ring(~shape) : shape;
    Ring mirrored = 0;
    for (int k = 0; k < 8; ++k) mirrored |= (ring >> k & 1) << (14 - k) % 8;
    for (int turn = 0; turn < 8; turn += 2) rings.set(std::rotl(ring, turn)).set(std::rotl(mirrored, turn));
  }
  return rings;
}

Rings rings_of(int count) {
  Rings rings;
  for (unsigned ring = 0; ring < 256; ++ring) rings[ring] = std::popcount(ring) == count;
  return rings;
}

// One half of a rule, such as "2-a3".
Rings parse_condition(std::string_view text, const Surround& surround, const RuleString& rule) {
  Rings rings;
  while (!text.empty()) {
    const int count = rule.number(text.substr(0, 1), "a number of neighbours", 0, surround.neighbours());
    std::string_view letters = text.substr(1, text.find_first_of("0123456789", 1) - 1);
    text.remove_prefix(1 + letters.size());
    if (!letters.empty() && surround.neighbours() != 8)
      throw rule.fault("letters are not supported on a hexagonal or von Neumann neighbourhood");
    const bool all_but = letters.empty() || letters[0] == '-';
    if (letters.starts_with('-')) letters.remove_prefix(1);
    Rings named;
    for (const char letter : letters) {
      if (rings_of(count, letter).none())
        throw rule.fault(
            formatted("{} is not a shape of {} neighbours", patterns::excerpt({&letter, 1}), count));
      named |= rings_of(count, letter);
    }
    rings |= all_but ? rings_of(count) & ~named : named;
  }
  return rings;
}

// Golly's canonical form: for each count, the shorter of the letters that are in and those that are out.
std::string condition_text(const Rings& rings) {
  std::string text;
  for (int count = 0; count <= 8; ++count) {
    if ((rings & rings_of(count)).none()) continue;
    std::string in;
    std::string out;
    for (const char letter : std::string_view("aceijknqrtwyz"))
      if (const Rings shape = rings_of(count, letter); shape.any())
        ((rings & shape).any() ? in : out) += letter;
    text += std::to_string(count) + (out.empty() ? "" : in.size() <= out.size() + 1 ? in : "-" + out);
  }
  return text;
}

struct RuleParts {
  std::string births;
  std::string survivals;
  std::string states;
  const Surround* surround;
};

std::vector<std::string> split_rule(std::string_view text) {
  std::vector<std::string> pieces(1);
  for (const char letter : text) {
    const bool is_separator = letter == '/' || letter == '_';
    const bool is_label = letter == 'b' || letter == 's' || letter == 'g';
    if (is_separator || (is_label && !pieces.back().empty())) pieces.emplace_back();
    if (!is_separator && letter != ' ') pieces.back() += letter;
  }
  return pieces;
}

RuleParts parts_of(const RuleString& rule) {
  const Surround* surround = surrounds().data();
  std::string text = lower_case(rule.text);
  if (text.ends_with("investigator")) throw rule.fault("the variant 'investigator' is not supported");
  if (text.find('l') != text.npos) throw rule.fault("the triangular neighbourhood (L) is not supported");
  if (const std::size_t at = text.find_first_of("vh"); at != text.npos) {
    surround = &surrounds()[text[at] == 'v' ? 1 : 2];
    text.erase(at, 1);
  }
  // A piece with no label takes the first free role: survival, birth, states.
  std::array<std::optional<std::string>, 3> roles;
  std::vector<std::string> unlabelled;
  const std::vector<std::string> pieces = split_rule(text);
  for (const std::string& piece : pieces) {
    const std::size_t role =
        piece.empty() ? text.npos : std::string_view("sbg").find(piece[0] == 'c' ? 'g' : piece[0]);
    if (role == text.npos)
      unlabelled.push_back(piece);
    else if (roles[role])
      throw rule.fault("a part is given twice");
    else
      roles[role] = piece.substr(1);
  }
  if (pieces.size() > 3 || (pieces.size() == 1 && !unlabelled.empty()))
    throw rule.fault("the parts are unclear; write B3/S23, or B2/S345/C4 for more states");
  for (const std::string& piece : unlabelled)
    *std::ranges::find_if(roles, [](auto& role) { return !role; }) = piece;
  return {roles[1].value_or(""), roles[0].value_or(""), roles[2].value_or("2"), surround};
}

Counts counts_of(const Rings& rings) {
  Counts counts;
  for (int count = 0; count <= 8; ++count) counts.push_back(rings[(1 << count) - 1]);
  return counts;
}

std::vector<std::int32_t> isotropic_table(const Rings& births, const Rings& survivals) {
  std::vector<std::int32_t> lives;
  for (int arrangement = 0; arrangement < 512; ++arrangement) {
    int ring = 0;
    for (const int cell : {1, 2, 5, 8, 7, 6, 3, 0}) ring = ring << 1 | (arrangement >> (8 - cell) & 1);
    lives.push_back((arrangement & 16 ? survivals : births)[ring]);
  }
  return lives;
}

}  // namespace

Automaton birth_survival_rule(const RuleString& rule) {
  const RuleParts parts = parts_of(rule);
  const Surround& surround = *parts.surround;
  const Rings births = parse_condition(parts.births, surround, rule);
  const Rings survivals = parse_condition(parts.survivals, surround, rule);
  const std::string born = condition_text(births);
  const std::string survives = condition_text(survivals);
  const int states = rule.number(parts.states, "the number of states", 2, patterns::max_states);
  Automaton automaton{.rule = states == 2 ? formatted("B{}/S{}{}", born, survives, surround.suffix)
                                          : formatted("{}/{}/{}{}", survives, born, states, surround.suffix),
                      .family = states == 2 ? "Life-like" : "Generations",
                      .program = states == 2 ? "life_like" : "generations",
                      .states = states};
  if (!std::ranges::all_of(born + survives, is_digit)) {
    automaton.family = "isotropic";
    automaton.program = "isotropic";
    step_by_table(automaton, rule, surround.block, isotropic_table(births, survivals));
    return automaton;
  }
  std::vector<Point> neighbours = surround.block;
  std::erase(neighbours, Point{});
  if (surround.suffix == "H")
    automaton.declarations = formatted("neighborhood {} = {};\n", surround.name, offsets_text(neighbours));
  step_by_count(automaton, rule,
                {formatted("count(c in {}: {{0}})", surround.name), counts_of(births), counts_of(survivals),
                 surround.neighbours(), neighbours});
  return automaton;
}

Automaton map_rule(const RuleString& rule) {
  constexpr std::string_view base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  // A slash is a digit too, so only the length tells where the map ends.
  const std::string_view body = rule.text.substr(3);
  for (const Surround* surround : {&surrounds()[0], &surrounds()[2], &surrounds()[1]}) {
    const std::size_t bits = std::size_t(1) << surround->block.size();
    const std::string_view digits = body.substr(0, (bits + 5) / 6);
    if (6 * digits.size() < bits || digits.find_first_not_of(base64) != digits.npos) continue;
    std::string_view rest = body.substr(digits.size());
    if (rest.starts_with("==")) rest.remove_prefix(2);
    if (!rest.empty() && rest[0] != '/') break;
    const int states =
        rest.empty() ? 2 : rule.number(rest.substr(1), "the number of states", 2, patterns::max_states);
    Automaton automaton{.rule = formatted("MAP{}{}", digits, rest.empty() ? "" : formatted("/{}", states)),
                        .family = "non-isotropic",
                        .program = "non_isotropic",
                        .states = states};
    std::vector<std::int32_t> lives(bits);
    for (std::size_t i = 0; i < bits; ++i) lives[i] = base64.find(digits[i / 6]) >> (5 - i % 6) & 1;
    // Golly's two-state algorithms, unlike its Generations, read a hexagonal map from the bottom row up.
    std::vector<Point> block = surround->block;
    if (surround->suffix == "H" && rest.empty() && rule.marking == Marking::None)
      std::ranges::stable_sort(block, std::greater(), [](Point cell) { return cell[1]; });
    step_by_table(automaton, rule, block, lives);
    return automaton;
  }
  throw rule.fault("MAP must be followed by 86, 22 or 6 digits of base 64");
}

}  // namespace gcac::notation
