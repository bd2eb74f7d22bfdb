#include "runtime/plane/tree.hpp"

#include <utility>

#include "runtime/core/packed_bits.hpp"
#include "runtime/cpu/memory.hpp"

namespace gcac::plane {
namespace {

// Tells a node of leaves from a higher one with the same numbers.
constexpr Node leaf_mark = Node(1) << 31;
// By the number of endless axes. Checkpoints hold tiles, so these must not change.
constexpr std::int64_t tile_sides[] = {0, 64, 16, 8};

// Copies boxes of one shape between the arrays of two others.
class Copier {
 public:
  Copier(const Box& shape, std::size_t cell_bits, const Box& from, const Box& to)
      : cell_bits_(cell_bits),
        from_(from),
        to_(to),
        rows_(shape.length(1)),
        slices_(shape.length(2)),
        row_bytes_(bytes(shape.length(0))),
        from_pitch_(bytes(from.length(0))),
        to_pitch_(bytes(to.length(0))) {}

  std::size_t from_offset(const Coordinates& at) const { return bytes(from_.number_of(at[0], at[1], at[2])); }
  std::size_t to_offset(const Coordinates& at) const { return bytes(to_.number_of(at[0], at[1], at[2])); }

  void operator()(const std::byte* from, std::byte* to) const {
    // The usual rows are one move, where the compiler knows their length.
    switch (row_bytes_) {
      case 1: return copy(from, to, std::integral_constant<std::size_t, 1>());
      case 2: return copy(from, to, std::integral_constant<std::size_t, 2>());
      case 16: return copy(from, to, std::integral_constant<std::size_t, 16>());
      default: return copy(from, to, row_bytes_);
    }
  }

 private:
  std::size_t bytes(std::int64_t cells) const { return cells * cell_bits_ / 8; }

  void copy(const std::byte* from, std::byte* to, auto row_bytes) const {
    // In locals, as a store of bytes might change any member.
    const std::size_t from_pitch = from_pitch_, to_pitch = to_pitch_;
    for (std::int64_t z = 0; z < slices_; ++z) {
      const std::byte* source = from + z * from_.length(1) * from_pitch;
      std::byte* target = to + z * to_.length(1) * to_pitch;
#pragma GCC unroll 8
      for (std::int64_t rows = rows_; rows > 0; --rows, source += from_pitch, target += to_pitch)
        std::memcpy(target, source, row_bytes);
    }
  }

  std::size_t cell_bits_;
  Box from_, to_;
  std::int64_t rows_, slices_;
  std::size_t row_bytes_, from_pitch_, to_pitch_;
};

void copy_cells(const Box& part, std::size_t cell_bits, const std::byte* from, const Box& from_box,
                std::byte* to, const Box& to_box) {
  const Copier copy(part, cell_bits, from_box, to_box);
  copy(from + copy.from_offset(part.low), to + copy.to_offset(part.low));
}

Node leaf_numbered(std::uint32_t number) { return number == 0 ? blank : number | leaf_mark; }

}  // namespace

Tree::Tree(const Program& program, const State& state)
    : tile_(state.extents(program.grids[0])), fields_(state_fields(program)), leaves_(0), nodes_(0) {
  for (int axis = 0; axis < 3; ++axis)
    if (program.grids[0].endless[axis]) axes_.push_back(axis);
  for (const int axis : axes_) tile_[axis] = tile_sides[axes_.size()];
  for (int child = 0; child < arity(); ++child)
    for (std::size_t k = 0; k < axes_.size(); ++k)
      child_corners_[child][axes_[k]] = (child >> k & 1) * side(0);
  const std::size_t cells = Box{{}, tile_}.cells();
  std::size_t bytes = 0;
  for (const FieldId id : fields_) {
    const std::size_t cell_bytes = program[id].cell_bytes();
    const bool is_packed = program[id].type.computed() == Type::Bool;
    layers_.push_back({cell_bytes, bytes, cells * cell_bytes / (is_packed ? 8 : 1), is_packed});
    bytes += layers_.back().bytes;
  }
  cpu::require_memory(64 * double(bytes), "a few tiles of this endless grid");
  new_leaf_ = blank_leaf_ = std::vector<std::uint64_t>((bytes + 7) / 8);
  for (std::size_t n = 0; n < fields_.size(); ++n) {
    const Field& field = program[fields_[n]];
    const Layer& layer = layers_[n];
    const std::vector<std::byte> cell = field.type.store_all(state[field.initial]);
    unpacked_.resize(std::max(unpacked_.size(), cells * cell.size()));
    for (std::size_t at = 0; at < cells; ++at) std::ranges::copy(cell, &unpacked_[at * cell.size()]);
    std::byte* const part = reinterpret_cast<std::byte*>(blank_leaf_.data()) + layer.offset;
    if (layer.is_packed)
      pack_bits(unpacked_.data(), {part, layer.bytes});
    else
      std::memcpy(part, unpacked_.data(), layer.bytes);
  }
  start();
}

void Tree::start() {
  leaves_ = Records(blank_leaf_.size());
  nodes_ = Records(arity() / 2);
  successors_ = std::vector{blank};
  leaves_.add(blank_leaf_.data());
  nodes_.add(std::array<std::uint64_t, 4>().data());
}

std::size_t Tree::bytes() const {
  return leaves_.bytes() + nodes_.bytes() + successors_.capacity() * sizeof(Node);
}

bool Tree::is_crowded() const { return std::max(leaves_.size(), nodes_.size()) > leaf_mark / 4; }

Node Tree::join(const Children& children) {
  const auto words = std::bit_cast<std::array<std::uint64_t, 4>>(children);
  if ((words[0] | words[1] | words[2] | words[3]) == 0) return blank;
  const Node node = nodes_.add(words.data());
  if (node == successors_.size()) successors_.push_back(unknown);
  return node;
}

void Tree::join_all(std::span<const Children> children, std::span<Node> joined) {
  nodes_.add_all(joined,
                 [&](std::size_t n) { return std::bit_cast<std::array<std::uint64_t, 4>>(children[n]); });
  successors_.resize(nodes_.size(), unknown);
}

const std::byte* Tree::stored(Node leaf, const Layer& layer) const {
  return reinterpret_cast<const std::byte*>(leaves_[leaf & ~leaf_mark]) + layer.offset;
}

const std::byte* Tree::cells_of(Node leaf, const Layer& layer) {
  if (!layer.is_packed) return stored(leaf, layer);
  unpack_bits({stored(leaf, layer), layer.bytes}, unpacked_.data());
  return unpacked_.data();
}

Canvas Tree::canvas_of(FieldId field, const Box& box, std::byte* cells) const {
  Canvas canvas = {box};
  for (const FieldId id : fields_) canvas.fields.push_back(id == field ? cells : nullptr);
  return canvas;
}

void Tree::paint(Node node, int level, const Coordinates& corner, const Box& clip, const Canvas& canvas) {
  if (level == 0) return paint_leaf(node, box_of(0, corner), clip, canvas);
  const Children parts = children(node);
  for (int child = 0; child < arity(); ++child)
    if (const Box box = box_of(level - 1, corner_of(child, level, corner)); !box.within(clip).empty())
      level == 1 ? paint_leaf(parts[child], box, clip, canvas)
                 : paint(parts[child], level - 1, box.low, clip, canvas);
}

void Tree::paint_leaf(Node leaf, const Box& box, const Box& clip, const Canvas& canvas) {
  for (std::size_t n = 0; n < layers_.size(); ++n) {
    if (canvas.fields[n] == nullptr) continue;
    const Layer& layer = layers_[n];
    copy_cells(box.within(clip), layer.cell_bits(canvas),
               layer.is_as_stored(canvas) ? stored(leaf, layer) : cells_of(leaf, layer), box,
               canvas.fields[n], canvas.box);
  }
}

void Tree::paint_all(std::span<const Square> squares, std::span<const Box> boxes, const Canvas& canvas) {
  const Box tile = box_of(0, {});
  for (std::size_t field = 0; field < layers_.size(); ++field) {
    const Layer& layer = layers_[field];
    const bool is_as_stored = layer.is_as_stored(canvas);
    const Copier copy(tile, layer.cell_bits(canvas), tile, canvas.box);
    std::array<std::size_t, 8> offsets = {};
    for (int child = 0; child < arity(); ++child) offsets[child] = copy.to_offset(child_corners_[child]);
    for (std::size_t n = 0; n < boxes.size(); ++n) {
      const Children parts = children(squares[n].node);
      std::byte* const corner = canvas.fields[field] + copy.to_offset(boxes[n].low);
      for (int child = 0; child < arity(); ++child)
        copy(is_as_stored ? stored(parts[child], layer) : cells_of(parts[child], layer),
             corner + offsets[child]);
    }
  }
}

void Tree::capture_all(std::span<const Box> boxes, const Canvas& canvas, std::span<Node> leaves) {
  const Box tile = box_of(0, {});
  const std::size_t words = leaves_.words();
  new_leaves_.resize(boxes.size() * words);
  for (std::size_t field = 0; field < layers_.size(); ++field) {
    const Layer& layer = layers_[field];
    const bool needs_packing = !layer.is_as_stored(canvas);
    const Copier copy(tile, layer.cell_bits(canvas), canvas.box, tile);
    for (std::size_t n = 0; n < boxes.size(); ++n) {
      std::byte* const part = reinterpret_cast<std::byte*>(&new_leaves_[n * words]) + layer.offset;
      copy(canvas.fields[field] + copy.from_offset(boxes[n].low), needs_packing ? unpacked_.data() : part);
      if (needs_packing) pack_bits(unpacked_.data(), {part, layer.bytes});
    }
  }
  leaves_.add_all(leaves, [&](std::size_t n) { return std::span(new_leaves_).subspan(n * words, words); });
  for (Node& leaf : leaves) leaf = leaf_numbered(leaf);
}

Node Tree::capture(Node node, int level, const Coordinates& corner, const Box& clip, const Canvas& canvas) {
  const Box box = box_of(level, corner), part = box.within(clip);
  if (part.empty()) return node;
  if (level == 0) return with_cells(node, box, part, canvas);
  Children parts = children(node);
  for (int child = 0; child < arity(); ++child)
    parts[child] = capture(parts[child], level - 1, corner_of(child, level, corner), clip, canvas);
  return join(parts);
}

Node Tree::with_cells(Node leaf, const Box& box, const Box& clip, const Canvas& canvas) {
  std::copy_n(leaves_[leaf & ~leaf_mark], new_leaf_.size(), new_leaf_.data());
  for (std::size_t n = 0; n < layers_.size(); ++n) {
    if (canvas.fields[n] == nullptr) continue;
    const Layer& layer = layers_[n];
    std::byte* const part = reinterpret_cast<std::byte*>(new_leaf_.data()) + layer.offset;
    if (layer.is_as_stored(canvas)) {
      copy_cells(clip, layer.cell_bits(canvas), canvas.fields[n], canvas.box, part, box);
      continue;
    }
    unpack_bits({part, layer.bytes}, unpacked_.data());
    copy_cells(clip, layer.cell_bits(canvas), canvas.fields[n], canvas.box, unpacked_.data(), box);
    pack_bits(unpacked_.data(), {part, layer.bytes});
  }
  return leaf_numbered(leaves_.add(new_leaf_.data()));
}

Box Tree::live_box(Node leaf) {
  Box live;
  for (const Layer& layer : layers_) {
    const std::byte* const rest = cells_of(blank, layer);
    const std::vector<std::byte> at_rest(rest, rest + layer.cell_bytes);
    const std::byte* cell = cells_of(leaf, layer);
    for (std::int64_t z = 0; z < tile_[2]; ++z)
      for (std::int64_t y = 0; y < tile_[1]; ++y)
        for (std::int64_t x = 0; x < tile_[0]; ++x, cell += layer.cell_bytes)
          if (!std::equal(at_rest.begin(), at_rest.end(), cell))
            live = live.joined(Box::at({x, y, z}, {1, 1, 1}));
  }
  return live;
}

Node Tree::keep_only(Node root, int level) {
  Records leaves = std::move(leaves_), nodes = std::move(nodes_);
  std::vector<Node> moved = std::move(successors_);
  std::ranges::fill(moved, unknown);
  const auto copy = [&](const auto& self, Node node, int at) -> Node {
    if (node == blank) return blank;
    if (at == 0) return leaf_numbered(leaves_.add(leaves[node & ~leaf_mark]));
    if (moved[node] != unknown) return moved[node];
    Children parts = {};
    std::memcpy(parts.data(), nodes[node], 8 * nodes.words());
    for (Node& part : parts) part = self(self, part, at - 1);
    return moved[node] = join(parts);
  };
  try {
    start();
    return copy(copy, root, level);
  } catch (...) {
    leaves_ = std::move(leaves);
    nodes_ = std::move(nodes);
    successors_ = std::move(moved);
    successors_.assign(nodes_.size(), unknown);
    successors_[blank] = blank;
    throw;
  }
}

}  // namespace gcac::plane
