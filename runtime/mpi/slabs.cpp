#include "runtime/mpi/slabs.hpp"

#include <algorithm>
#include <utility>

#include "runtime/cpu/memory.hpp"
#include "runtime/engine/workspace.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/serial.hpp"

namespace gcac::mpi {

Slabs::Slabs(World& world, const Program& program)
    : world_(world), program_(program), versions_(program.fields.size()) {}

Span Slabs::own(const Grid& grid, std::int64_t length) const {
  return Halos::slab(grid, length, world_.rank(), world_.size());
}

void Slabs::admit(const Plan& plan, Device& device, const State& state) {
  schedules_.clear();
  halos_.emplace(program_, plan, state, world_.size());
  bytes_ = memory_needed(program_, plan, state, this);
  if (device.target() == Target::Cpu)
    cpu::require_memory(bytes_, "a process's slab", world_.machine().count);
  else
    device.require_memory(bytes_);
  transport_.emplace(world_, device);
  // This also keeps any process from taking its memory before all have seen what is free.
  world_.require_same(std::to_string(std::hash<std::string>()(plan.source)),
                      "kernels; give all the same gcac and the same --backend");
}

void Slabs::for_each_region(Workspace& workspace, const RulePlan& rule, const State& state,
                            const Launcher& launch) {
  if (program_[rule.grid].is_view)
    schedules_[&rule] =
        schedule(workspace, [&](int process) { return halos_->needs_of_view(rule, state, process); });
  else if (!schedules_.contains(&rule))
    schedules_[&rule] = schedule(workspace, [&](int process) { return halos_->needs(rule, process); });
  run(workspace, schedules_[&rule], launch);
  for (const FieldWrite& write : rule.writes) note_change(write.field);
}

void Slabs::for_each_region(Workspace& workspace, const Chain& chain, const Kernel& pass,
                            const Launcher& launch) {
  if (!schedules_.contains(&pass))
    schedules_[&pass] = schedule(workspace, [&](int process) { return halos_->needs(chain, pass, process); });
  run(workspace, schedules_[&pass], launch);
  for (const FieldId field : chain.written) note_change(field);
}

Slabs::Schedule Slabs::schedule(Workspace& workspace,
                                const std::function<Needs(int process)>& needs_of) const {
  const Needs needs = needs_of(world_.rank());
  for (const auto* kind : {&needs.read, &needs.touched})
    for (const auto& [field, spans] : *kind)
      for (const Span span : spans) workspace[field].commit(span);

  Schedule made = {needs.work, needs.inner};
  const auto add = [&](const Needs& of, int owner, Traffic Halo::*way, int other) {
    for (const auto& [field, spans] : of.read)
      if (Spans part = within(spans, halos_->slab(program_[field].grid, owner)); !part.empty())
        (made.halos.try_emplace(field, Halo{.version = -1}).first->second.*way)[other] = std::move(part);
  };
  for (int other = 0; other < world_.size(); ++other) {
    if (other == world_.rank()) continue;
    add(needs, other, &Halo::in, other);
    add(needs_of(other), world_.rank(), &Halo::out, other);
  }
  return made;
}

void Slabs::run(Workspace& workspace, Schedule& schedule, const Launcher& launch) {
  HaloMessages out, in;
  for (auto& [field, halo] : schedule.halos) {
    if (std::exchange(halo.version, versions_[field.index]) == versions_[field.index]) continue;
    const FieldStore& store = workspace[field];
    for (const auto& [traffic, messages] : {std::pair(&halo.out, &out), {&halo.in, &in}})
      for (const auto& [other, spans] : *traffic)
        for (const Span span : spans)
          for (const auto [offset, size] : store.pieces(span)) {
            (*messages)[other].pieces.push_back({&store.current(), offset, size});
            (*messages)[other].size += size;
          }
  }
  Spans rest = schedule.work;
  const auto launch_inner = [&] {
    if (schedule.inner.length() <= 0) return;
    launch(std::array{schedule.inner});
    const Span own = rest[0];
    rest = within({{own.first, schedule.inner.first}, {schedule.inner.last, own.last}}, own);
  };
  if (!out.empty() || !in.empty()) transport_->exchange(out, in, launch_inner);
  if (!rest.empty()) launch(rest);
}

std::vector<Bits> Slabs::gather(std::vector<Bits> words) {
  std::string own;
  put(own, words);
  if (world_.leads()) words.clear();
  for (const std::string& message : world_.gather(own))
    std::ranges::copy(Unpacker(message).take<std::vector<Bits>>(), std::back_inserter(words));
  return words;
}

bool Slabs::in_all(bool holds) {
  const std::vector<std::string> faults = world_.gather(holds ? "" : "broken");
  return world_.broadcast(joined(faults, "")).empty();
}

}  // namespace gcac::mpi
