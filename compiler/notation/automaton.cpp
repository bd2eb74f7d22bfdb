#include "compiler/notation/automaton.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/notation/seams.hpp"
#include "runtime/patterns/pattern.hpp"
#include "runtime/patterns/text.hpp"
#include "runtime/support/format.hpp"

namespace gcac::notation {
namespace {

std::string boundary_text(const patterns::Topology& topology, const char* open) {
  if (topology.has_seams()) return "fixed";
  const auto along = [&](int axis) {
    return std::string(topology.size[axis] == 0 ? open : topology.wraps() ? "wrap" : "fixed");
  };
  return along(0) == along(1) ? along(0) : along(0) + ", " + along(1);
}

std::string step_text(const Automaton& automaton, bool has_seams) {
  std::string text;
  bool is_quoted = false;
  for (const char letter : joined(automaton.step, "\n    ")) {
    if (letter != '`')
      text += letter;
    else if (std::exchange(is_quoted, !is_quoted))
      text += has_seams ? ")" : "." + automaton.field;
    else if (has_seams)
      text += "joined(";
  }
  return text;
}

std::string view_text(const Automaton& automaton) {
  std::string colors;
  for (std::size_t state = 0; state < automaton.colors.size(); ++state)
    colors += formatted("{}{}0x{:06X}", state > 0 ? "," : "", state % 8 == 0 ? "\n  " : " ",
                        automaton.colors[state]);
  return formatted(R"(
const colors: u24[{}] = [{}
];

view picture[width, height] do
  return colors[int(world[x, y].state)];
end
)",
                   automaton.colors.size(), colors);
}

}  // namespace

void Automaton::number_states() {
  field = "state";
  type = unsigned_type(states - 1);
  is_live = "c.state != 0";
  colors = gradient(states, 0xFF0000, 0xFFFF00);  // Golly's default.
}

void Automaton::mix_states() {
  soup = formatted("random({})", states);
  soup_of_density = formatted("chance(density) ? 1 + random({}) : 0", states - 1);
}

void Automaton::add_to_step(std::string_view lines) {
  for (const std::string_view line : patterns::words(lines, "\n")) step.emplace_back(line);
}

std::string program_text(const Automaton& automaton, const patterns::Topology& topology, const char* open,
                         bool has_density) {
  const auto extent = [&](int axis) { return topology.size[axis] > 0 ? topology.size[axis] : 256; };
  std::string text =
      formatted("// The {} rule {}, translated from Golly's notation.\n// golly: {}\nprogram {};\n\n",
                automaton.family, automaton.rule, automaton.rule, automaton.program);
  text += formatted("parameter width = {};\nparameter height = {};\n\n", extent(0), extent(1));
  if (automaton.background == Background::Alternating)
    text +=
        formatted("// A loaded pattern sets this to 1 if its generation is odd.\nparameter {}: u1 = 0;\n\n",
                  patterns::phase_parameter);
  if (has_density)
    text +=
        "parameter density: f64 = 0.5;\nrequire density >= 0 and density <= 1, "
        "\"the density is the share of live cells, from 0 to 1\";\n\n";
  if (!automaton.declarations.empty()) text += automaton.declarations + "\n";
  if (topology.has_seams()) text += seams_text(automaton, topology);
  text += formatted("grid world[width, height] boundary {} of\n  {}: {};\nend\n\n",
                    boundary_text(topology, open), automaton.field, automaton.type);
  text += formatted(
      "// A loaded pattern takes the place of this start.\ninit do\n  foreach world do {} <= {}; "
      "end\nend\n\n",
      automaton.field, has_density ? automaton.soup_of_density : automaton.soup);
  text += formatted("step do\n  foreach world do\n    {}\n  end\nend\n\n",
                    step_text(automaton, topology.has_seams()));
  text += formatted("observe population = count(c in world: {});\n", automaton.is_live);
  return automaton.colors.empty() ? text : text + view_text(automaton);
}

std::string unsigned_type(std::int64_t highest) {
  return formatted("u{}", std::bit_width(std::uint64_t(highest) | 1));
}

std::string offsets_text(const std::vector<Point>& offsets) {
  std::vector<std::string> items;
  items.reserve(offsets.size());
  for (const auto& [dx, dy] : offsets) items.push_back(formatted("({}, {})", dx, dy));
  return "[" + joined(items, ", ") + "]";
}

std::string array_text(const std::vector<std::int32_t>& values, std::size_t row_length, bool nested) {
  std::vector<std::string> rows;
  for (std::size_t start = 0; start < values.size(); start += row_length) {
    std::vector<std::string> items;
    for (std::size_t i = start; i < std::min(start + row_length, values.size()); ++i)
      items.push_back(std::to_string(values[i]));
    rows.push_back(nested ? "[" + joined(items, ", ") + "]" : joined(items, ", "));
  }
  return rows.size() == 1 ? "[" + rows[0] + "]" : "[\n  " + joined(rows, ",\n  ") + "\n]";
}

std::vector<std::uint32_t> gradient(int states, std::uint32_t first, std::uint32_t last) {
  std::vector<std::uint32_t> colors(states);
  for (int state = 1; state < states; ++state) {
    for (const int shift : {0, 8, 16}) {
      const int from = int(first >> shift & 0xFF);
      const int to = int(last >> shift & 0xFF);
      colors[state] |= std::uint32_t(from + (to - from) * (state - 1) / std::max(states - 2, 1)) << shift;
    }
  }
  return colors;
}

}  // namespace gcac::notation
