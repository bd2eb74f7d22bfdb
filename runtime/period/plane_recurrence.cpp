#include "runtime/cpu/memory.hpp"
#include "runtime/period/parts.hpp"
#include "runtime/plane/plane_engine.hpp"
#include "runtime/plane/tile_reader.hpp"

namespace gcac::run {
namespace {

// The axes along which a pattern has the same future wherever it lies.
std::array<bool, 3> free_axes(const Program& program) {
  const auto knows_place = [&](const Instruction& one) {
    if (one.op == Op::Foreach || one.op == Op::Fold) return program.plane->rules[one.target].is_placed;
    return one.op == Op::Load || one.op == Op::LinkWrite;
  };
  return std::ranges::any_of(program.step.instructions, knows_place) ? std::array<bool, 3>()
                                                                     : program.grids[0].endless;
}

// How far a step carries a change, if that has a bound. A fold carries it everywhere.
std::optional<std::int64_t> local_reach(const Program& program) {
  std::int64_t reach = 0;
  for (const Instruction& one : program.step.instructions) {
    if (one.op == Op::Fold || one.op == Op::Loop) return std::nullopt;
    if (one.op == Op::Foreach) reach += program.plane->rules[one.target].reach;
  }
  return std::max<std::int64_t>(reach, 1);
}

void list_live_cells(plane::World& world, LiveCells& cells) {
  constexpr std::size_t many_cells = 1 << 20;
  plane::TileReader tiles(world.tree);
  const auto list = [&](const auto& self, plane::Node node, int level, const Coordinates& corner) -> void {
    if (node == plane::blank) return;
    for (int child = 0; level > 0 && child < world.tree.arity(); ++child)
      self(self, world.tree.children(node)[child], level - 1, world.tree.corner_of(child, level, corner));
    if (level > 0) return;
    tiles.visit(node, [&](const Coordinates& place, std::string_view value) {
      // The list doubles, and a comparison makes three more.
      if (cells.size() >= many_cells && cells.size() == cells.capacity())
        cpu::require_memory(8 * double(cells.size() * (sizeof(LiveCell) + value.size())),
                            "the search for this pattern's period");
      cells.push_back({sum_of(corner, place), std::string(value)});
    });
  };
  cells.clear();
  list(list, world.root, world.level, world.corner);
  std::ranges::sort(cells, {}, &LiveCell::place);
}

class PlaneRecurrence : public Recurrence {
 public:
  explicit PlaneRecurrence(const Program& program)
      : axes_(free_axes(program)), neighbours_(offsets_around(axes_)) {
    if (const std::optional<std::int64_t> reach = local_reach(program); reach && !neighbours_.empty())
      envelope_.emplace(*reach, axes_);
  }

  Fingerprint read(Simulation& simulation) override {
    list_live_cells(*plane::world_of(simulation.engine()), cells_);
    if (envelope_ && is_comparing_) envelope_->add(cells_);
    const std::uint64_t whole = hash_of_whole();
    return {whole, envelope_ ? hash_of_surroundings() : whole};
  }

  void keep(Simulation& /*simulation*/) override {
    kept_ = cells_;
    is_comparing_ = true;
    if (!envelope_) return;
    envelope_->clear();
    envelope_->add(cells_);
  }

  void forget() override { is_comparing_ = false; }

  std::optional<Motion> compare(Simulation& /*simulation*/) override {
    if (const std::optional<Coordinates> displacement = displacement_between(kept_, cells_, axes_))
      return Motion{*displacement};
    return envelope_ ? envelope_->motion_of_parts(kept_, cells_) : std::nullopt;
  }

  plane::Box live_box(Simulation& /*simulation*/) override {
    plane::Box box;
    for (const LiveCell& cell : cells_) box = box.joined(plane::Box::at(cell.place, {1, 1, 1}));
    return box;
  }

 private:
  // With its place from `origin` along the free axes.
  std::uint64_t hash_of(const LiveCell& cell, const Coordinates& origin) const {
    std::uint64_t hash = std::hash<std::string>()(cell.value);
    for (int axis = 0; axis < 3; ++axis)
      hash = mixed(hash, cell.place[axis] - (axes_[axis] ? origin[axis] : 0));
    return hash;
  }

  std::uint64_t hash_of_whole() const {
    std::uint64_t sum = 0;
    for (const LiveCell& cell : cells_) sum += hash_of(cell, cells_[0].place);
    return sum;
  }

  // Of each cell with those that touch it, wherever they lie.
  std::uint64_t hash_of_surroundings() const {
    std::vector<std::size_t> cursors(neighbours_.size());
    std::uint64_t sum = 0;
    for (const LiveCell& cell : cells_) {
      std::uint64_t live_neighbours = 0;
      for (std::size_t n = 0; n < neighbours_.size(); ++n) {
        const Coordinates wanted = sum_of(cell.place, neighbours_[n]);
        std::size_t& at = cursors[n];
        while (at + 1 < cells_.size() && cells_[at].place < wanted) ++at;
        live_neighbours |= std::uint64_t(cells_[at].place == wanted) << n;
      }
      sum += mixed(hash_of(cell, cell.place), live_neighbours);
    }
    return sum;
  }

  std::array<bool, 3> axes_;
  std::vector<Coordinates> neighbours_;
  std::optional<Envelope> envelope_;  // If parts that are far apart leave each other alone.
  LiveCells cells_, kept_;
  bool is_comparing_ = false;
};

}  // namespace

std::unique_ptr<Recurrence> plane_recurrence(const Program& program) {
  return std::make_unique<PlaneRecurrence>(program);
}

}  // namespace gcac::run
