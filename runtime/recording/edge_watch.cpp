#include "runtime/recording/edge_watch.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "runtime/patterns/pattern.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/format.hpp"

namespace gcac::run {
namespace {

// Nothing moves further in a step than the rule sees, so the next look can wait until the pattern could have
// crossed the gap. Without a warning, the result is therefore that of an endless plane.
class EdgeWatch : public Recorder {
 public:
  EdgeWatch(FieldId field, std::array<bool, 2> open, const Options& options)
      : field_(field),
        open_(open),
        range_(options.rule_range),
        zone_(edge_zone(options)),
        announces_(!options.quiet && options.resume.empty()) {}

  std::int64_t look(Simulation& simulation) override {
    const std::int64_t generation = simulation.state().generation;
    const Program& program = simulation.program();
    const Coordinates size = simulation.state().extents(program[program[field_].grid]);
    if (std::exchange(announces_, false))
      std::fputs(
          formatted("note: chose a grid of {}x{} for the pattern; --size sets another\n", size[0], size[1])
              .c_str(),
          stderr);
    const std::int64_t gap = gap_to_edge(simulation, size);
    if (gap >= zone_) return gap == never ? never : generation + gap / range_;
    std::fputs(
        formatted("warning: by generation {} the pattern has reached the edge of its grid of {}x{}, and from "
                  "there on may differ from an endless plane; give a larger --size\n",
                  generation, size[0], size[1])
            .c_str(),
        stderr);
    warned_ = true;
    return never;
  }

  // A program that was not translated may see further than we assume.
  void finish(Simulation& simulation) override {
    if (!warned_) look(simulation);
  }

 private:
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
};

}  // namespace

void add_edge_watch(const Program& program, const Options& options, Recorders& recorders) {
  // An array among the inputs sets the size.
  if (options.inputs.empty() ||
      !std::ranges::all_of(options.inputs, [](auto& input) { return bool(input.pattern); }))
    return;
  const NamedFile& input = options.inputs[0];
  const FieldId field = find_field(program, input.name);
  const Grid& grid = program[program[field].grid];
  const Settings settings = parse_settings(program, options.parameters);
  std::array<bool, 2> open = {};
  for (int axis = 0; axis < grid.rank && axis < 2; ++axis)
    open[axis] = input.pattern->topology().size[axis] == 0 && is_settable(program[grid.extents[axis]]) &&
                 !is_set(settings, grid.extents[axis]);
  if (open[0] || open[1]) recorders.push_back(std::make_unique<EdgeWatch>(field, open, options));
}

}  // namespace gcac::run
