#include "runtime/plane/tile_reader.hpp"

namespace gcac::plane {

TileReader::TileReader(Tree& tree) : tree_(tree), fields_(tree.fields().size()), canvas_{tree.box_of(0, {})} {
  for (std::size_t n = 0; n < fields_.size(); ++n) {
    fields_[n].resize(canvas_.box.cells() * tree.cell_bytes(n));
    canvas_.fields.push_back(fields_[n].data());
  }
  tree.paint(blank, 0, {}, canvas_.box, canvas_);
  blank_fields_ = fields_;
  gather(0, blank_cell_);
}

void TileReader::gather(std::int64_t number, std::string& cell) const {
  cell.clear();
  for (std::size_t n = 0; n < fields_.size(); ++n)
    cell.append(reinterpret_cast<const char*>(&fields_[n][number * tree_.cell_bytes(n)]),
                tree_.cell_bytes(n));
}

void TileReader::visit(Node leaf, const std::function<void(const Coordinates&, std::string_view)>& take) {
  tree_.paint(leaf, 0, {}, canvas_.box, canvas_);
  is_live_.assign(canvas_.box.cells(), 0);
  for (std::size_t n = 0; n < fields_.size(); ++n) {
    const std::vector<std::byte>&own = fields_[n], &rest = blank_fields_[n];
    for (std::size_t at = 0, end = own.size(); at < end; ++at)
      if (own[at] != rest[at]) is_live_[at / tree_.cell_bytes(n)] = 1;
  }
  for (std::int64_t number = 0, end = std::ssize(is_live_); number < end; ++number) {
    if (is_live_[number] == 0) continue;
    gather(number, cell_);
    take(cell_numbered(number, canvas_.box.high), cell_);
  }
}

}  // namespace gcac::plane
