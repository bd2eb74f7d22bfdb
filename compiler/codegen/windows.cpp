#include "compiler/codegen/windows.hpp"

#include <algorithm>
#include <set>

#include "compiler/codegen/packs.hpp"

namespace gcac::codegen {
namespace {

// In bytes for one cell, on a thread's stack.
constexpr double most_staged = 4096;
constexpr double most_single_loads = 40;

double cells_in(const passes::Box& box) {
  return box.elements.count() * box.along[0].count() * box.along[1].count() * box.along[2].count();
}

}  // namespace

Windows::Windows(KernelSignature& signature, const passes::Body& body,
                 std::map<Value, passes::NearLoad>& near)
    : signature_(signature), body_(body), program_(signature.context().program) {
  merge_many_loads(near);
  drop_large_windows(near);
}

bool Windows::needs_one(const passes::Box& box) { return cells_in(box) != 1; }

Windows::Key Windows::key_of(FieldId field, const passes::Box& box) {
  const auto& [x, y, z] = box.along;
  return {field, box.elements.low, box.elements.high, y.low, y.high, z.low, z.high};
}

// Each load at a constant offset has tests of its own for the edges, which are slow to compile.
void Windows::merge_many_loads(std::map<Value, passes::NearLoad>& near) const {
  std::map<FieldId, std::pair<passes::Box, double>> fields;  // With the number of their loads.
  for (const auto& [load, place] : near) {
    auto& [box, count] = fields.try_emplace(body_[load].field(), place.box, 0).first->second;
    box = box.joined(place.box);
    ++count;
  }
  for (auto& [load, place] : near)
    if (const auto& [box, count] = fields.at(body_[load].field());
        count > most_single_loads && !signature_.is_on_planes(body_[load].field()) &&
        cells_in(box) <= std::min(4 * count, most_staged / 8))
      place.box = box;
}

void Windows::drop_large_windows(std::map<Value, passes::NearLoad>& near) const {
  std::set<Key> kept;
  double bytes = 0;
  std::erase_if(near, [&](const auto& load) {
    const passes::Box& box = load.second.box;
    const FieldId field = body_[load.first].field();
    if (!needs_one(box) || kept.contains(key_of(field, box))) return false;
    const double more = box.elements.count() * box.along[1].count() * box.along[2].count() *
                        (1 + box.along[0].count() / 64) * program_[field].type.bytes();
    if (body_[load.first].op == Op::Load && (signature_.is_on_planes(field) || bytes + more > most_staged))
      return true;
    bytes += more;
    kept.insert(key_of(field, box));
    return false;
  });
}

std::string Windows::open(FieldId field, const passes::Box& box) {
  const std::string name = identifier(program_[field].name + "_window", std::ssize(windows_));
  Window& window = windows_.try_emplace(key_of(field, box), Window{name, field, box}).first->second;
  window.box = window.box.joined(box);
  return window.name;
}

void Windows::declare(Writer& out) const {
  for (const auto& [key, window] : windows_)
    out.line("Window<{}, cells, {}> {};", stored_type(program_[window.field].type), box_text(window.box),
             window.name);
}

void Windows::move(Writer& out) const {
  for (const auto& [key, window] : windows_)
    out.line("{}.move_to({}, {}, chunk, x, {});", window.name, signature_.input(window.field),
             signature_.grid(program_[window.field].grid),
             outside_text(signature_, window.field, window.box.elements));
}

}  // namespace gcac::codegen
