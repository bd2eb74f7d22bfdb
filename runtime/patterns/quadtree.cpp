#include "runtime/patterns/quadtree.hpp"

#include <unordered_map>

namespace gcac::patterns {

SquareNumber pour(const TreeSource& source, const TreeSink& sink) {
  std::unordered_map<SquareNumber, SquareNumber> poured = {{0, 0}};
  const auto of = [&](const auto& self, SquareNumber square, int level) -> SquareNumber {
    if (const auto known = poured.find(square); known != poured.end()) return known->second;
    if (level == tile_level) return poured[square] = sink.tile(source.tile(square));
    Quarters quarters = source.quarters(square);
    for (SquareNumber& quarter : quarters) quarter = self(self, quarter, level - 1);
    return poured[square] = sink.join(quarters);
  };
  return of(of, source.root, source.level);
}

}  // namespace gcac::patterns
