// Three spellings: R5,C0,M1,S34..58,B34..45,NM (MCell's), R5,C2,S33-57,B34-45 (with lists, and never counting
// the cell itself), and 5,34,45,34,58 (Evans's).

#include <algorithm>
#include <map>

#include "compiler/diagnostics/limits.hpp"
#include "compiler/notation/neighbourhoods.hpp"
#include "runtime/patterns/pattern.hpp"
#include "runtime/support/files.hpp"

namespace gcac::notation {
namespace {

constexpr int max_range = limits::radius;

// For each letter, the items that follow it: "s2,5-7" gives s the items "2" and "5-7".
using Terms = std::map<char, std::vector<std::string>>;

Terms terms_of(const RuleString& rule) {
  const std::string text = lower_case(rule.text);
  const auto items = patterns::words(text, ", ");
  if (patterns::is_digit(text[0])) {
    if (items.size() != 5)
      throw rule.fault("five numbers are needed: the range, then the limits of birth and of survival");
    return {{'r', {std::string(items[0])}},
            {'m', {"1"}},
            {'b', {formatted("{}-{}", items[1], items[2])}},
            {'s', {formatted("{}-{}", items[3], items[4])}}};
  }
  Terms terms;
  char letter = 0;
  for (std::string_view item : items) {
    // The weights of states may begin with a letter.
    if (!patterns::is_digit(item[0]) &&
        !(letter == 'n' && terms['n'].size() == 1 && terms['n'][0][0] == 'w')) {
      letter = item[0];
      if (std::string_view("rcmsbn").find(letter) == item.npos || !terms.try_emplace(letter).second)
        throw rule.fault(formatted("the part {} is unknown or repeated", patterns::excerpt(item)));
      item.remove_prefix(1);
    }
    if (!item.empty()) terms[letter].emplace_back(item);
  }
  if (!terms.contains('s') || !terms.contains('b'))
    throw rule.fault("both S and B are needed, as in R5,C2,S33-57,B34-45");
  return terms;
}

Counts parse_counts(const std::vector<std::string>& items, int highest, const RuleString& rule) {
  Counts counts(highest + 1);
  for (const std::string& item : items) {
    const auto ends = patterns::words(item, ".-");
    if (ends.empty() || ends.size() > 2)
      throw rule.fault(formatted("{} is not a range of counts", patterns::excerpt(item)));
    const int first = rule.number(ends.front(), "a count", 0, highest);
    const int last = rule.number(ends.back(), "the end of a range", first, highest);
    std::fill(counts.begin() + first, counts.begin() + last + 1, true);
  }
  return counts;
}

// `shift` is taken from each count, and what then lies outside 0..highest cannot occur.
std::string list_text(const Counts& counts, int shift, int highest) {
  std::vector<std::string> items;
  for (const auto& [first, last] :
       intervals_of(Counts(counts.begin() + shift, counts.begin() + shift + highest + 1)))
    items.push_back(first == last ? std::to_string(first) : formatted("{}-{}", first, last));
  return joined(items, ",");
}

}  // namespace

Automaton larger_than_life_rule(RuleString rule, bool is_bounded) {
  Terms terms = terms_of(rule);
  const auto value = [&](char letter, const std::string& otherwise) {
    return terms.contains(letter) ? joined(terms[letter], ",") : otherwise;
  };
  const int range = rule.number(value('r', ""), "the range", 1, max_range);
  const int states =
      std::max(rule.number(value('c', "2"), "the number of states", 0, patterns::max_states), 2);
  const WideNeighbourhood around = wide_neighbourhood(value('n', "m"), range, states, rule);
  const int middle = rule.number(value('m', "0"), "M", 0, 1) * !around.is_weighted;
  const Counts births = parse_counts(terms['b'], around.highest + 1, rule);
  const Counts survivals = parse_counts(terms['s'], around.highest + 1, rule);

  Automaton automaton{.family = "Larger than Life",
                      .program = "larger_than_life",
                      .states = states,
                      .range = range,
                      .soup = "chance(0.5)"};
  // Every Golly reads MCell's spelling of its three shapes; only those from 4.0 on read the rest. Those hide
  // a B0 rule's background. The earlier ones run it literally, but only in a bounded grid.
  const auto born = intervals_of(births);
  const auto survives = intervals_of(survivals);
  const bool fits_mcell = born.size() == 1 && survives.size() == 1 &&
                          (around.spelling == "M" || around.spelling == "N" || around.spelling == "C");
  if (fits_mcell && is_bounded && terms.contains('m')) rule.hides_background = false;
  automaton.rule =
      fits_mcell && !(births[0] && states == 2 && rule.hides_background)
          ? formatted("R{},C{},M{},S{}..{},B{}..{},N{}", range, states == 2 ? 0 : states, middle,
                      survives[0].first, survives[0].second, born[0].first, born[0].second, around.spelling)
          : formatted("R{},C{},S{},B{},N{}", range, states, list_text(survivals, middle, around.highest),
                      list_text(births, 0, around.highest), around.spelling);
  automaton.declarations = around.declarations;
  step_by_count(
      automaton, rule,
      {around.count + (middle == 1 ? " + int({1})" : ""), births, survivals, around.crowded + middle});
  return automaton;
}

}  // namespace gcac::notation
