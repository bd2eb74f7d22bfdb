#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runtime/plane/tree.hpp"

namespace gcac::plane {

// Gives a tile's cells one at a time. A cell is the bytes of all its fields, in the order of Tree::fields().
class TileReader {
 public:
  explicit TileReader(Tree& tree);

  const std::string& blank_cell() const { return blank_cell_; }
  // Those that are not blank, each with its place from the tile's corner.
  void visit(Node leaf, const std::function<void(const Coordinates&, std::string_view cell)>& take);

 private:
  void gather(std::int64_t number, std::string& cell) const;

  Tree& tree_;
  std::vector<std::vector<std::byte>> fields_, blank_fields_;
  Canvas canvas_;
  std::vector<std::uint8_t> is_live_;
  std::string blank_cell_, cell_;
};

}  // namespace gcac::plane
