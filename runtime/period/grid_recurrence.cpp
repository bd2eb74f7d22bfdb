#include <algorithm>

#include "runtime/cpu/memory.hpp"
#include "runtime/period/recurrence.hpp"
#include "runtime/simulation/fields.hpp"

namespace gcac::run {
namespace {

// Those that a step can change, a block at a time.
void read_stepped_fields(Simulation& simulation, const std::function<void(std::string_view)>& take) {
  const Program& program = simulation.program();
  for (const FieldId field : state_fields(program)) {
    const auto sets_cell = [&](const Instruction& one) {
      return one.op == Op::LinkWrite && one.field() == field;
    };
    if (program[program[field].grid].is_stepped || std::ranges::any_of(program.step.instructions, sets_cell))
      read_field(simulation, field, [&](std::span<const std::byte> cells) {
        take({reinterpret_cast<const char*>(cells.data()), cells.size()});
      });
  }
}

class GridRecurrence : public Recurrence {
 public:
  Fingerprint read(Simulation& simulation) override {
    std::uint64_t hash = 0;
    bytes_ = 0;
    read_stepped_fields(simulation, [&](std::string_view cells) {
      hash = mixed(hash, std::hash<std::string_view>()(cells));
      bytes_ += cells.size();
    });
    return {hash, hash};
  }

  void keep(Simulation& simulation) override {
    if (kept_.empty()) cpu::require_memory(double(bytes_), "a copy of the cells, to confirm their period,");
    kept_.clear();
    kept_.reserve(bytes_);
    read_stepped_fields(simulation, [&](std::string_view cells) { kept_ += cells; });
  }

  std::optional<Motion> compare(Simulation& simulation) override {
    std::string_view left = kept_;
    read_stepped_fields(simulation, [&](std::string_view cells) {
      if (left.starts_with(cells)) left.remove_prefix(cells.size());
    });
    return left.empty() ? std::optional(Motion()) : std::nullopt;
  }

  plane::Box live_box(Simulation& simulation) override {
    const Program& program = simulation.program();
    plane::Box box;
    if (state_fields(program).empty()) return box;
    const Coordinates extents = simulation.state().extents(program.grids[0]);
    for (const FieldId id : program.grids[0].fields) {
      const std::vector<std::byte> rest = program[id].type.store_all(simulation.state()[program[id].initial]);
      std::int64_t number = 0;
      read_field(simulation, id, [&](std::span<const std::byte> cells) {
        for (; !cells.empty(); cells = cells.subspan(rest.size()), ++number)
          if (!std::ranges::equal(rest, cells.first(rest.size())))
            box = box.joined(plane::Box::at(cell_numbered(number, extents), {1, 1, 1}));
      });
    }
    return box;
  }

 private:
  std::size_t bytes_ = 0;
  std::string kept_;
};

}  // namespace

std::unique_ptr<Recurrence> grid_recurrence() { return std::make_unique<GridRecurrence>(); }

}  // namespace gcac::run
