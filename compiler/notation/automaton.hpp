#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/patterns/topology.hpp"

namespace gcac::notation {

using patterns::Point;

// What a cell of state 0 stands for. Golly hides the background of a B0 rule, by showing the cells inverted
// while it is live: always, or in odd generations.
enum class Background { Dead, Live, Alternating };

// A rule as pieces of source text. Of the user's text, only `rule` is among them, and that has been checked.
struct Automaton {
  std::string rule;     // As Golly spells it, without a grid.
  std::string family;   // "Life-like"
  std::string program;  // "life_like"
  int states = 2;
  int range = 1;
  bool births_from_nothing = false;  // Empty space does not stay empty, so a dead border would disturb it.
  Background background = Background::Dead;

  std::string field = "alive";
  std::string type = "bool";
  std::string is_live = "c.alive";
  std::string declarations;
  std::string soup = "chance(0.3)";
  std::string soup_of_density = "chance(density)";  // In its place, where the user gives that.
  // Its lines. A cell in backquotes, such as `self[1, 0]`, stands for that neighbour's field, which is read
  // in the way that the grid's edges need.
  std::vector<std::string> step;
  std::vector<std::uint32_t> colors;  // For each state, or none.

  // Makes the field `state`, of the narrowest unsigned type.
  void number_states();
  // A soup of all the states, equally likely.
  void mix_states();
  void add_to_step(std::string_view lines);
};

// `open` is the boundary of the axes that the topology leaves open.
std::string program_text(const Automaton& automaton, const patterns::Topology& topology, const char* open,
                         bool has_density);

std::string unsigned_type(std::int64_t highest);
// "[(0, -1), (1, 0)]"
std::string offsets_text(const std::vector<Point>& offsets);
// A line for each `row_length` values, each in brackets if `nested`.
std::string array_text(const std::vector<std::int32_t>& values, std::size_t row_length, bool nested);
// Black for state 0, then even steps from `first` to `last`.
std::vector<std::uint32_t> gradient(int states, std::uint32_t first, std::uint32_t last);

}  // namespace gcac::notation
