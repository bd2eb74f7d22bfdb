#include "runtime/simulation/handover.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "runtime/engine/compiled_engine.hpp"
#include "runtime/plane/plane_engine.hpp"
#include "runtime/simulation/fields.hpp"

namespace gcac::run {
namespace {

// Nothing, if the type cannot hold it. A real rounds, and an enum's state goes by its name.
std::optional<Bits> converted(const ScalarType& from, const ScalarType& to, Bits value) {
  if (!from.states.empty() && !to.states.empty()) {
    const auto state = std::ranges::find(to.states, from.states[value]);
    return state == to.states.end() ? std::nullopt : std::optional(state - to.states.begin());
  }
  const double real = is_real(from.computed()) ? as_real(from.computed(), value) : double(value);
  if (is_real(to.computed())) return bits_of(to.computed(), real);
  if (is_real(from.computed())) {
    if (!(std::abs(real) < 0x1p63 && real == std::floor(real))) return std::nullopt;
    value = Bits(real);
  }
  return value >= to.lowest() && value <= to.highest() ? std::optional(value) : std::nullopt;
}

std::optional<std::vector<Bits>> all_converted(const ScalarType& from, const ScalarType& to,
                                               std::vector<Bits> values) {
  for (Bits& value : values) {
    const std::optional<Bits> fitted = converted(from, to, value);
    if (!fitted) return std::nullopt;
    value = *fitted;
  }
  return values;
}

// Calls take(old, edited, values) for each variable of this kind that both have, and whose values fit.
void match_variables(const Program& old, const State& state, const Program& edited, Variable::Kind kind,
                     const std::function<void(VariableId, VariableId, std::vector<Bits>)>& take) {
  for (VariableId from{0}; from.index < std::ssize(old.variables); ++from.index)
    for (VariableId to{0}; old[from].kind == kind && to.index < std::ssize(edited.variables); ++to.index)
      if (edited[to].kind == kind && edited[to].name == old[from].name && edited[to].shape == old[from].shape)
        if (auto values = all_converted(old[from].type, edited[to].type, state[from]))
          take(from, to, std::move(*values));
}

// That of the same grid, or else the only one of its name.
FieldId counterpart(const Program& old, const Program& edited, FieldId field) {
  std::vector<FieldId> named = state_fields(old);
  std::erase_if(named, [&](FieldId id) {
    return old[id].name != edited[field].name || old[id].shape != edited[field].shape;
  });
  for (const FieldId id : named)
    if (named.size() == 1 || full_name(old, id) == full_name(edited, field)) return id;
  return {};
}

bool copy_on_device(Simulation& old, FieldId from, Simulation& edited, FieldId to) {
  DeviceFields *const source = device_fields(old.engine()), *const target = device_fields(edited.engine());
  if (source == nullptr || target == nullptr) return false;
  const FieldStore& cells = source->store(from);
  FieldStore& place = target->admit(to, 0, {});
  const Storage &has = cells.storage(), &takes = place.storage();
  if (std::tie(has.kind, has.bits, has.type, has.low, has.high) !=
          std::tie(takes.kind, takes.bits, takes.type, takes.low, takes.high) ||
      has.is_odd || takes.is_odd || has.kind == Storage::Kind::Uniform)
    return false;
  place.current().copy(0, cells.current(), 0, cells.bytes());
  target->device().finish();
  return true;
}

bool copy_field(Simulation& old, FieldId from, Simulation& edited, FieldId to) {
  const Field &source = old.program()[from], &target = edited.program()[to];
  const Grid& grid = old.program()[source.grid];
  if (old.state().extents(grid) != edited.state().extents(edited.program()[target.grid])) return false;
  const bool converts = source.type != target.type;
  if (!converts && copy_on_device(old, from, edited, to)) return true;
  bool fits = true;
  const auto go_over = [&](bool writes) {
    for_each_block(old, from, 0, cell_count(old.state(), grid),
                   [&](std::int64_t first, std::span<std::byte> cells) {
                     if (!fits) return;
                     old.read(from, first, cells);
                     if (!converts) return edited.engine().write(to, first, cells);
                     const auto values = all_converted(source.type, target.type, source.type.load_all(cells));
                     fits = values.has_value();
                     if (writes) edited.engine().write(to, first, target.type.store_all(values.value()));
                   });
  };
  if (converts) go_over(false);
  go_over(true);
  return fits;
}

// Equal squares are copied once. A field needs the same type and default, since those fill the blank space.
std::vector<FieldId> copy_plane(Simulation& old, Simulation& edited) {
  plane::World &source = *plane::world_of(old.engine()), &target = *plane::world_of(edited.engine());
  const plane::Box tile = source.tree.box_of(0, {});
  if (source.tree.axes() != target.tree.axes() || tile != target.tree.box_of(0, {}))
    return target.tree.fields();
  plane::Canvas read = {tile, std::vector<std::byte*>(source.tree.fields().size())}, written = {tile};
  std::vector<std::vector<std::byte>> buffers;
  std::vector<FieldId> fresh;
  for (const FieldId to : target.tree.fields()) {
    const Field& field = edited.program()[to];
    const FieldId from = counterpart(old.program(), edited.program(), to);
    const bool fits = from && old.program()[from].type == field.type &&
                      old.state()[old.program()[from].initial] == edited.state()[field.initial];
    written.fields.push_back(fits ? buffers.emplace_back(tile.cells() * field.cell_bytes()).data() : nullptr);
    if (fits)
      read.fields[std::ranges::find(source.tree.fields(), from) - source.tree.fields().begin()] =
          written.fields.back();
    else
      fresh.push_back(to);
  }
  if (buffers.empty()) return fresh;
  std::unordered_map<plane::Node, plane::Node> copies = {{plane::blank, plane::blank}};
  const auto copy_of = [&](const auto& self, plane::Node node, int level) -> plane::Node {
    if (const auto known = copies.find(node); known != copies.end()) return known->second;
    if (level == 0) {
      source.tree.paint(node, 0, {}, tile, read);
      return copies[node] = target.tree.capture(plane::blank, 0, {}, tile, written);
    }
    plane::Children children = {};
    for (int child = 0; child < source.tree.arity(); ++child)
      children[child] = self(self, source.tree.children(node)[child], level - 1);
    return copies[node] = target.tree.join(children);
  };
  target.root = copy_of(copy_of, source.root, source.level);
  std::tie(target.level, target.corner) = std::tie(source.level, source.corner);
  return fresh;
}

}  // namespace

void hand_over_parameters(const Program& old, const State& state, const Program& edited, Setup& setup) {
  // A parameter without a default leaves nothing to compare.
  std::optional<std::pair<State, State>> defaults;
  failure_of([&] { defaults.emplace(configure(old, {}, 0), configure(edited, {}, 0)); });
  match_variables(
      old, state, edited, Variable::Kind::Parameter,
      [&](VariableId from, VariableId to, std::vector<Bits> values) {
        const Variable& parameter = edited[to];
        if (!state.given[from.index] ||
            (defaults &&
             all_converted(old[from].type, parameter.type, defaults->first[from]) != defaults->second[to]))
          return;
        if (parameter.shape.empty())
          setup.parameters.emplace_back(parameter.name, typed_text(parameter.type, values[0]));
        else
          setup.inputs.push_back({.name = parameter.name,
                                  .values = std::make_shared<const std::vector<Bits>>(std::move(values))});
      });
}

std::vector<FieldId> hand_over_cells(Simulation& old, Simulation& edited) {
  const std::vector<FieldId> all = state_fields(edited.program());
  std::vector<FieldId> fresh = all;
  if (old.program().plane && edited.program().plane) fresh = copy_plane(old, edited);
  if (!old.program().plane && !edited.program().plane)
    std::erase_if(fresh, [&](FieldId to) {
      const FieldId from = counterpart(old.program(), edited.program(), to);
      return from && copy_field(old, from, edited, to);
    });
  if (fresh.size() == all.size()) return fresh;
  edited.state().generation = old.state().generation;
  match_variables(old.program(), old.state(), edited.program(), Variable::Kind::Central,
                  [&](VariableId /*from*/, VariableId to, std::vector<Bits> values) {
                    edited.state()[to] = std::move(values);
                  });
  return fresh;
}

}  // namespace gcac::run
