#include "runtime/patterns/topology.hpp"

#include "runtime/core/program.hpp"
#include "runtime/patterns/text.hpp"
#include "runtime/support/files.hpp"

namespace gcac::patterns {
namespace {

// "30", "30*", "30+5" or "30*+1".
struct Side {
  std::int64_t length = 0;
  bool is_twisted = false;
  std::int64_t shift = 0;
};

std::optional<Side> parse_side(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_of("*+-"), text.size());
  const auto length = whole_number(text.substr(0, digits));
  const bool is_twisted = text.substr(digits).starts_with('*');
  const std::string_view rest = text.substr(digits + is_twisted);
  const auto shift = whole_number(rest.empty() ? "0" : rest);
  if (!length || *length > max_extent || !shift || (!rest.empty() && is_digit(rest[0]))) return std::nullopt;
  return Side{*length, is_twisted, *shift};
}

// Why Golly has no such grid; empty if it has.
std::string_view objection_to(const Topology& topology, const Side& across, const Side& down) {
  const bool is_bottle = topology.surface == Surface::KleinBottle;
  if (across.is_twisted + down.is_twisted > is_bottle) return "only one side of a Klein bottle takes a *";
  if (topology.has_seams() && (across.length == 0 || down.length == 0)) return "it needs both of its sides";
  if (topology.surface == Surface::Sphere && across.length != down.length) return "a sphere must be square";
  if (across.shift != 0 && down.shift != 0) return "only one side can have a shift";
  for (const Side& side : {across, down})
    if (side.shift != 0 && !topology.wraps() && !side.is_twisted)
      return "only a torus, or the twisted side of a Klein bottle, can have a shift";
  return "";
}

}  // namespace

std::string_view Topology::name() const {
  switch (surface) {
    case Surface::Torus: return has_seams() ? "a shifted torus" : "a torus";
    case Surface::KleinBottle: return "a Klein bottle";
    case Surface::CrossSurface: return "a cross-surface";
    case Surface::Sphere: return "a sphere";
    default: return "a plane";
  }
}

std::string Topology::suffix() const {
  const auto side = [&](int axis) {
    return formatted("{}{}{}", size[axis], surface == Surface::KleinBottle && axis == twisted_axis ? "*" : "",
                     shift[axis] == 0 ? "" : formatted("{:+}", shift[axis]));
  };
  return formatted(":{}{}{}", char(surface), side(0), surface == Surface::Sphere ? "" : "," + side(1));
}

std::string_view without_topology(std::string_view rule) { return trimmed(rule.substr(0, rule.find(':'))); }

Topology topology_of(std::string_view rule, std::string_view place) {
  const std::size_t colon = rule.find(':');
  const std::string_view suffix = colon == rule.npos ? "" : trimmed(rule.substr(colon + 1));
  if (suffix.empty()) return {};
  const auto malformed = [&](std::string_view why) {
    return input_error(place, "the grid {} is not understood; {}", excerpt(rule.substr(colon)), why);
  };
  const char letter = char(std::toupper(static_cast<unsigned char>(suffix[0])));
  const auto sides = words(suffix.substr(1), ", ");
  const auto across = sides.empty() ? std::nullopt : parse_side(sides.front());
  auto down = sides.size() == 2 ? parse_side(sides.back()) : std::nullopt;
  if (across && sides.size() == 1) down = Side{across->length};
  if (std::string_view("PTKCS").find(letter) == suffix.npos || !across || !down)
    throw malformed(
        formatted("write :T30,20 for a torus or :P30,20 for a plane, with sides of at most {}", max_extent));

  Topology topology = {{across->length, down->length},
                       Surface(letter),
                       across->is_twisted ? 0 : 1,
                       {across->shift, down->shift}};
  if (const std::string_view why = objection_to(topology, *across, *down); !why.empty()) throw malformed(why);
  for (const int axis : {0, 1}) {
    std::int64_t& shift = topology.shift[axis];
    if (shift != 0) shift %= topology.size[axis];
    // Golly shifts a Klein bottle by one cell whatever is asked, and only along a side of even length.
    if (!topology.wraps()) shift = shift != 0 && topology.size[axis] % 2 == 0;
  }
  return topology;
}

}  // namespace gcac::patterns
