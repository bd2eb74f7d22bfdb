#include "runtime/mpi/halos.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/engine/launches.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::mpi {
namespace {

// A link that can go anywhere in a grid shorter than this may still be an ordinary neighbour.
constexpr double widest_neighborhood = 512;
// A grid of so few cells is a table, which every process can have whole.
constexpr std::int64_t table_cells = 1 << 16;
// A process may fetch this much for a view, or less than its own slab if that is more.
constexpr double view_bytes = 64 << 20;
// The launches for a slab's edges each recompute some rows, so the edges must be a small part of it.
constexpr std::int64_t least_halos_in_inner = 4;

std::int64_t grain_of(const Grid& grid) { return grid.rank == 1 ? prelude::fold_cells : 1; }

std::int64_t cells_in(const Coordinates& extents) { return extents[0] * extents[1] * extents[2]; }

}  // namespace

Halos::Halos(const Program& program, const Plan& plan, const State& state, int processes)
    : program_(program), plan_(plan), state_(state), processes_(processes) {
  for (const RulePlan& rule : plan.rules) {
    if (program[rule.grid].is_view) continue;
    const auto& reaches = reaches_[&rule] = reaches_of(program, rule, state, {0, length(rule.grid)}, false);
    for (std::size_t n = 0; n < reaches.size(); ++n) check(rule, rule.links.links[n], reaches[n]);
  }
}

void Halos::check(const RulePlan& rule, const Link& link, const Reach& reach) const {
  if (program_.is_tally(link.field)) return;
  const GridId target = program_[link.field].grid;
  const bool is_bounded = reach.high - reach.low < std::max(widest_neighborhood, double(length(target) - 1));
  const bool is_level = reach.slope == 1 && length(target) == length(rule.grid);
  // Another grid may be coarser or finer, or just a table.
  const bool reads_another = target != rule.grid && !link.writes;
  if (is_bounded && (is_level || (reads_another && reach.slope != 0))) return;
  if (reads_another && cells_in(state_.extents(program_[target])) <= table_cells) return;
  throw input_error(
      program_.place(link.line),
      "this {} of '{}' has no bounded radius along {}, so --mpi cannot split grid '{}'; run it in one "
      "process, or spread runs over the processes with --sweep or --runs",
      link.writes ? "write" : "read", program_[link.field].name, "xyz"[program_[target].rank - 1],
      program_[target].name);
}

std::int64_t Halos::length(GridId grid) const {
  return state_.extents(program_[grid])[program_[grid].rank - 1];
}

Span Halos::slab(const Grid& grid, std::int64_t length, int process, int processes) {
  if (grid.is_tally) return {0, length};
  const std::int64_t grain = grain_of(grid), grains = divide_up(length, grain);
  const auto start = [&](int of) { return std::min(divide_up(grains * of, processes) * grain, length); };
  return {start(process), start(process + 1)};
}

Span Halos::slab(GridId grid, int process) const {
  return slab(program_[grid], length(grid), process, processes_);
}

void Halos::add(std::map<FieldId, Spans>& to, FieldId field, const Spans& more) const {
  const GridId grid = program_[field].grid;
  to[field] = united(std::move(to[field]), more, grain_of(program_[grid]), length(grid));
}

void Halos::add_links(Needs& needs, const RulePlan& rule, const std::vector<Reach>& reaches) const {
  for (std::size_t n = 0; n < reaches.size(); ++n) {
    const Link& link = rule.links.links[n];
    Spans landings;
    for (const Span span : needs.work)
      std::ranges::copy(reaches[n].from(span, length(program_[link.field].grid)),
                        std::back_inserter(landings));
    add(link.writes ? needs.touched : needs.read, link.field, landings);
  }
}

std::optional<Reach> Halos::radius(const RulePlan& rule, bool writes) const {
  Reach all = {.slope = 1};
  const std::vector<Reach>& reaches = reaches_.at(&rule);
  for (std::size_t n = 0; n < reaches.size(); ++n) {
    const Link& link = rule.links.links[n];
    if (link.writes != writes || program_.is_tally(link.field)) continue;
    if (reaches[n].slope != 1 || length(program_[link.field].grid) != length(rule.grid)) return std::nullopt;
    all.high = std::max({all.high, reaches[n].high, -reaches[n].low});
    all.wraps |= reaches[n].wraps;
  }
  all.low = -all.high;
  return all;
}

Span Halos::inner(GridId grid, Span own, const Reach& radius) const {
  const std::int64_t grain = grain_of(program_[grid]);
  const std::int64_t depth =
      divide_up(std::int64_t(std::min(std::ceil(radius.high), double(max_extent))), grain) * grain;
  const Span part = {
      own.first == 0 && !radius.wraps ? 0 : own.first + depth,
      own.last == length(grid) && !radius.wraps ? own.last : (own.last - depth) / grain * grain};
  return part.length() >= least_halos_in_inner * depth ? part : Span();
}

Needs Halos::needs(const RulePlan& rule, int process) const {
  const Span own = slab(rule.grid, process);
  // Cells of other slabs that write into this one are computed here too, which gives the same bits.
  Needs needs = {united(radius(rule, true).value().from(own, length(rule.grid)), {},
                        grain_of(program_[rule.grid]), length(rule.grid))};
  add_links(needs, rule, reaches_.at(&rule));
  for (const FieldWrite& write : rule.writes) add(needs.touched, write.field, needs.work);
  const std::optional<Reach> reads = radius(rule, false);
  if (reads && rule.fold == RulePlan::Fold::None && std::ranges::none_of(rule.links.links, &Link::writes))
    needs.inner = inner(rule.grid, own, *reads);
  return needs;
}

Needs Halos::needs(const Chain& chain, const Kernel& pass, int process) const {
  const RulePlan& first = plan_.rules[chain.rules[0].index];
  if (chain.strips() == nullptr) {
    Needs all = needs(first, process);
    all.inner = {};
    return all;
  }
  Reach depth = {.slope = 1};
  for (const RuleId rule : chain.rules) {
    const Reach step = radius(plan_.rules[rule.index], false).value();
    depth.high += step.high * pass.steps;
    depth.wraps |= step.wraps;
  }
  depth.low = -depth.high;
  const Span own = slab(first.grid, process);
  // A strip's loads wrap at every kind of boundary.
  const auto overrun = double(strips_overrun(*chain.strips(), program_[first.grid], own.length()));
  Needs needs = {within({own}, own), inner(first.grid, own, depth)};
  for (const auto [kind, target] : pass.arguments) {
    if (kind != Argument::Kind::Input) continue;
    add(needs.read, {target}, depth.from(own, length(first.grid)));
    add(needs.touched, {target}, Reach{1, -overrun, overrun, true}.from(own, length(first.grid)));
  }
  return needs;
}

Needs Halos::needs_of_view(const RulePlan& rule, const State& now, int process) const {
  const Span own = slab(rule.grid, process);
  Needs needs = {within({own}, own)};
  if (needs.work.empty()) return needs;
  add_links(needs, rule, reaches_of(program_, rule, now, own, true));
  for (const Link& link : rule.links.links) {
    const Field& field = program_[link.field];
    const Span held = slab(field.grid, process);
    std::int64_t others = 0;
    for (const Span span : needs.read[link.field]) others += span.length();
    for (const Span span : within(needs.read[link.field], held)) others -= span.length();
    const double bytes = double(cells_in(extents_of(Span{0, others}, program_[field.grid],
                                                    now.extents(program_[field.grid])))) *
                         double(field.cell_bytes());
    if (bytes > view_bytes && others >= held.length() && others > 1)
      throw input_error(
          program_.place(link.line),
          "for this read of '{}', a view would gather {} in one process; with --mpi, draw a slice, or "
          "save the field",
          field.name, byte_count(bytes));
  }
  return needs;
}

}  // namespace gcac::mpi
