#include "runtime/recording/edge_watch.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "runtime/patterns/pattern.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"

namespace gcac::run {
namespace {

// Nothing moves further in a step than the rule sees, so the next look can wait until the pattern could have
// crossed the gap. Without a warning, the result is therefore that of an endless plane.
class EdgeWatch : public Recorder {
 public:
  EdgeWatch(FieldId field, std::array<bool, 2> open, const Setup& setup)
      : field_(field),
        open_(open),
        range_(setup.rule_range),
        zone_(setup.edge_zone()),
        announces_(!setup.quiet && setup.resume.empty()) {}

  std::int64_t look(Simulation& simulation) override {
    if (simulation.state().generation >= due_) measure(simulation);
    return due_;
  }

  // A program that was not translated may see further than we assume.
  void finish(Simulation& simulation) override {
    if (!warned_) measure(simulation);
  }

  void note_write() override {
    if (!warned_) due_ = 0;
  }

 private:
  void measure(Simulation& simulation) {
    const std::int64_t generation = simulation.state().generation;
    const Program& program = simulation.program();
    const Coordinates size = simulation.state().extents(program[program[field_].grid]);
    if (std::exchange(announces_, false))
      note(formatted("chose a grid of {}x{} for the pattern; --size sets another", size[0], size[1]));
    const std::int64_t gap = gap_to_edge(simulation, size);
    warned_ = gap < zone_;
    due_ = warned_ || gap == never ? never : generation + gap / range_;
    if (warned_)
      warn(
          formatted("by generation {} the pattern has reached the edge of its grid of {}x{}, and from "
                    "there on may differ from an endless plane; give a larger --size",
                    generation, size[0], size[1]));
  }

  // Empty space is whatever the corner holds, because under a B0 rule it does not stay 0.
  std::int64_t gap_to_edge(Simulation& simulation, Coordinates size) const {
    patterns::Box live;
    const std::int64_t bytes = simulation.program()[field_].type.bytes();
    std::vector<std::byte> space;
    for_each_block(
        simulation, field_, 0, size[0] * size[1], [&](std::int64_t first, std::span<std::byte> cells) {
          simulation.read(field_, first, cells);
          if (space.empty())
            for (std::size_t n = 0; n < std::min<std::size_t>(cells.size(), size[0] * bytes); ++n)
              space.push_back(cells[n % bytes]);
          while (!cells.empty()) {
            const auto [y, x] = std::div(first, size[0]);
            const auto row = cells.first(std::min((size[0] - x) * bytes, std::ssize(cells)));
            if (std::memcmp(row.data(), space.data(), row.size()) != 0) {
              const auto left = std::ranges::mismatch(row, space).in1 - row.begin();
              const auto right = row.rend() - std::mismatch(row.rbegin(), row.rend(), space.rbegin()).first;
              live.include({{x + left / bytes, y}, {x + (right + bytes - 1) / bytes, y + 1}});
            }
            first += std::ssize(row) / bytes;
            cells = cells.subspan(row.size());
          }
        });
    std::int64_t gap = never;
    for (const int axis : {0, 1})
      if (open_[axis] && !live.empty()) gap = std::min({gap, live.low[axis], size[axis] - live.high[axis]});
    return gap;
  }

  FieldId field_;
  std::array<bool, 2> open_;
  std::int64_t range_;
  std::int64_t zone_;
  bool announces_;
  bool warned_ = false;
  std::int64_t due_ = 0;
};

}  // namespace

void add_edge_watch(const Program& program, const Setup& setup, Recorders& recorders) {
  // An array among the inputs sets the size.
  if (setup.inputs.empty() ||
      !std::ranges::all_of(setup.inputs, [](auto& input) { return bool(input.pattern); }))
    return;
  const NamedFile& input = setup.inputs[0];
  const FieldId field = find_field(program, input.name);
  const Grid& grid = program[program[field].grid];
  const Settings settings = parse_settings(program, setup.parameters);
  std::array<bool, 2> open = {};
  for (int axis = 0; axis < grid.rank && axis < 2; ++axis)
    open[axis] = input.pattern->topology().size[axis] == 0 && is_settable(program[grid.extents[axis]]) &&
                 !is_set(settings, grid.extents[axis]);
  if (open[0] || open[1]) recorders.push_back(std::make_unique<EdgeWatch>(field, open, setup));
}

}  // namespace gcac::run
