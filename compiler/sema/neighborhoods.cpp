// Neighborhoods become a constant table for each axis.

#include <cstdlib>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

Neighborhood tabulate(const Context& at, const syntax::Name& name, int rank,
                      const std::vector<Coordinates>& offsets) {
  if (std::ssize(offsets) > limits::neighbors)
    at.compilation->report.abort(Mistake::SizeLimit, name.span, "a neighborhood", limits::neighbors,
                                 "offsets");
  Neighborhood neighborhood = {rank, std::ssize(offsets)};
  const DataType type = {{Scalar::Kind::Signed, 32}, {neighborhood.size}};
  for (int axis = 0; axis < rank; ++axis) {
    std::vector<Bits> values;
    values.reserve(offsets.size());
    for (const Coordinates& offset : offsets) values.push_back(offset[axis]);
    neighborhood.tables[axis] =
        new_constant(at, formatted("{}_d{}", name.text, "xyz"[axis]), type, std::move(values), name.span)
            .variable;
  }
  return neighborhood;
}

// Stops soon after the limit is passed.
std::vector<Coordinates> offsets_within(std::string_view shape, int rank, std::int64_t radius) {
  const auto belongs = [&](std::int64_t x, std::int64_t y, std::int64_t z) {
    if (shape == "disk") return x * x + y * y + z * z <= radius * radius;
    return shape == "moore" || std::abs(x) + std::abs(y) + std::abs(z) <= radius;
  };
  const std::int64_t rows = rank > 1 ? radius : 0, layers = rank > 2 ? radius : 0;
  std::vector<Coordinates> offsets;
  for (std::int64_t z = -layers; z <= layers && std::ssize(offsets) <= limits::neighbors; ++z)
    for (std::int64_t y = -rows; y <= rows; ++y)
      for (std::int64_t x = -radius; x <= radius && belongs(0, y, z); ++x)
        if ((x || y || z) && belongs(x, y, z)) offsets.push_back({x, y, z});
  return offsets;
}

}  // namespace

Neighborhood builtin_neighborhood(const Context& at, const syntax::Name& name, std::int64_t radius) {
  const std::vector<Grid>& grids = at.program().grids;
  const bool square = name.text != "hex";
  const GridId fitted = at.nearby ? at.nearby : at.has_self() ? at.grid : GridId();
  const int rank = !square || grids.empty() ? 2 : grids[fitted ? fitted.index : 0].rank;
  if (square && fitted && at.program()[fitted].hexagonal)
    at.fail(Mistake::Hexagonal, name.span, "the square neighborhoods; use 'hex'");

  const std::string key = formatted("{} {} {}", name.text, rank, radius);
  if (const Neighborhood* known = find_in(at.compilation->neighborhoods, key)) return *known;
  const std::vector<Coordinates> hexagon = {{1, 0}, {1, -1}, {0, -1}, {-1, 0}, {-1, 1}, {0, 1}};
  Neighborhood neighborhood =
      tabulate(at, name, rank, square ? offsets_within(name.text, rank, radius) : hexagon);
  neighborhood.square = square;
  return at.compilation->neighborhoods[key] = neighborhood;
}

bool names_neighborhood(const Context& at, const Expression& expression) {
  const std::string& name = expression.name.text;
  const bool is_call = expression.kind == Expression::Kind::Call && !at.compilation->functions.contains(name);
  return (is_call || expression.kind == Expression::Kind::Name) &&
         (name == "moore" || name == "von_neumann" || name == "disk");
}

Neighborhood listed_neighborhood(const Context& at, const syntax::Binding& binding) {
  const Expression& value = *binding.value;
  Context listing = at;
  listing.lists_offsets = true;
  const Operand checked = lower(listing, value);
  if (const auto* neighborhood = std::get_if<Neighborhood>(&checked)) return *neighborhood;
  const auto* list = std::get_if<Memory>(&checked);
  if (!list || !list->type.scalar.is_integer() || list->type.shape.size() > 2 ||
      list->type.length() > 3 * list->type.shape[0])
    mismatch(at, value.span, "a list of offsets, like [(1, 0), (0, -1)]", checked);

  const VariableId table = evaluate(listing, value).variable;
  const std::vector<Bits>& numbers = at.program()[table].values;
  std::vector<Coordinates> offsets(list->type.shape[0]);
  const std::size_t rank = numbers.size() / offsets.size();
  for (std::size_t n = 0; n < numbers.size(); ++n) {
    if (numbers[n] < -limits::offset || numbers[n] > limits::offset)
      at.fail(Mistake::RadiusLimit, value.span, "a listed offset", -limits::offset, limits::offset,
              numbers[n]);
    offsets[n / rank][n % rank] = numbers[n];
  }
  return tabulate(at, binding.name, int(rank), offsets);
}

}  // namespace gcac::sema
