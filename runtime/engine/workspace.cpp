#include "runtime/engine/workspace.hpp"

#include <algorithm>
#include <utility>

#include "runtime/support/progress.hpp"

namespace gcac {
namespace {

struct Needs {
  bool second_copy = false;
  bool claims = false;
};

std::vector<Needs> needs_of(const Plan& plan) {
  std::vector<Needs> needs(plan.storage.size());
  for (const RulePlan& rule : plan.rules)
    for (const FieldWrite& write : rule.writes) {
      needs[write.field.index].second_copy |= !write.in_place;
      needs[write.field.index].claims |= write.has_claims;
    }
  for (const Chain& chain : plan.chains)
    for (const FieldId field : chain.written) needs[field.index].second_copy |= chain.strips() != nullptr;
  return needs;
}

}  // namespace

double memory_needed(const Program& program, const Plan& plan, const State& state, const Split* split) {
  const std::vector<Needs> needs = needs_of(plan);
  double bytes = 0;
  for (std::size_t n = 0; n < needs.size(); ++n) {
    const Field& field = program.fields[n];
    const Grid& grid = program[field.grid];
    if (grid.is_view) continue;
    Coordinates extents = state.extents(grid);
    if (split != nullptr) extents = extents_of(split->own(grid, extents[grid.rank - 1]), grid, extents);
    const Footprint footprint(field, plan.storage[n], shape_of(extents));
    bytes += double(footprint.layers) * double(footprint.layer_bytes) * (needs[n].second_copy ? 2 : 1);
    if (needs[n].claims) bytes += double(field.length()) * double(footprint.claim_layer_bytes);
  }
  return bytes;
}

Workspace::Workspace(const Program& program, const Plan& plan, Device& device, const std::string& image,
                     const State& state, Split* split, const IdlePolicy& policy)
    : program_(program),
      device_(device),
      split_(split),
      library_(device.load(image)),
      comparison_(plan.comparison.empty() ? nullptr : library_->function(plan.comparison)),
      sampling_(plan.sampling.empty() ? nullptr : library_->function(plan.sampling)),
      idle_tiles_(device, split == nullptr && program.has_step ? policy : IdlePolicy::never(),
                  comparison_.get()),
      sampler_(device, sampling_.get()) {
  load_kernels(plan, *library_);
  for (const Grid& grid : program.grids)
    shapes_.push_back(shape_of(grid.is_view ? Coordinates{1, 1, 1} : state.extents(grid)));
  for (std::size_t n = 0; n < plan.storage.size(); ++n) {
    const Field& field = program.fields[n];
    fields_.push_back(std::make_unique<FieldStore>(device, field, plan.storage[n], shape(field.grid)));
    if (!program[field.grid].is_view) create({std::int32_t(n)}, state[field.initial]);
  }
  add_second_copies(plan);
  renew_tables(plan, state);
}

void Workspace::load_kernels(const Plan& plan, const Library& library) {
  for_each_kernel(plan,
                  [&](const Kernel& kernel) { loaded_[&kernel].function = library.function(kernel.name); });
}

void Workspace::add_second_copies(const Plan& plan) {
  const std::vector<Needs> needs = needs_of(plan);
  for (std::size_t n = 0; n < needs.size(); ++n)
    if (needs[n].second_copy && !program_[program_.fields[n].grid].is_view) fields_[n]->next();
}

void Workspace::take_up(const Plan& plan, const std::string& image, const State& state) {
  if (!other_libraries_.contains(&plan)) {
    const double more = memory_needed(program_, plan, state) - double(allocated_bytes());
    // Others may need memory too, such as a copy for steps that run ahead.
    if (more > 0) device_.require_memory(more + double(allocated_bytes()));
    add_second_copies(plan);
    std::unique_ptr<Library> library = device_.load(image);
    load_kernels(plan, *library);
    other_libraries_[&plan] = std::move(library);
  }
  return_to(plan, state);
}

void Workspace::return_to(const Plan& plan, const State& state) {
  device_.finish();
  // Each plan numbers the tables that it adds in its own way.
  tables_.erase(tables_.lower_bound(std::int32_t(program_.variables.size())), tables_.end());
  renew_tables(plan, state);
}

void Workspace::renew_tables(const Plan& plan, const State& state) {
  idle_tiles_.forget();
  for (auto& [target, table] : tables_) table.is_stale = true;
  if (!plan.tables.empty()) compute_tables(plan, state);
}

void Workspace::create_view(GridId grid, const State& state) {
  shapes_[grid.index] = shape_of(state.extents(program_[grid]));
  for (const FieldId field : program_[grid].fields)
    if (!(*this)[field].exists()) create(field, {0});
}

void Workspace::create(FieldId field, const std::vector<Bits>& initial) {
  const GridId grid = program_[field].grid;
  (*this)[field].create(initial, program_[grid].rank, is_split() ? std::optional(own(grid)) : std::nullopt);
}

prelude::Shape Workspace::shape(GridId grid, Span span) const {
  return shape_of(extents_of(span, program_[grid], extents_of(shape(grid))));
}

Span Workspace::own(GridId grid) const {
  const Span all = whole(program_[grid], shape(grid));
  return is_split() ? split_->own(program_[grid], all.last) : all;
}

void Workspace::for_each_region(const RulePlan& rule, const State& state, const Split::Launcher& launch) {
  if (is_split()) return split_->for_each_region(*this, rule, state, launch);
  launch(std::array{own(rule.grid)});
}

void Workspace::for_each_region(const Chain& chain, GridId grid, const Kernel& pass,
                                const Split::Launcher& launch) {
  if (is_split()) return split_->for_each_region(*this, chain, pass, launch);
  launch(std::array{own(grid)});
}

Pacer& Workspace::pacer(const Kernel& kernel) {
  constexpr int cells_a_processor = 512;
  std::optional<Pacer>& pacer = loaded_.at(&kernel).pacer;
  if (!pacer)
    pacer.emplace(cells_a_processor * device_.processors(), [this, clock = Stopwatch()] {
      device_.finish();
      return clock.seconds();
    });
  return *pacer;
}

Pacer::Work Workspace::work_of(GridId grid, const Region& region) const {
  const int rank = program_[grid].rank;
  const auto [width, height, depth] = extents_of(region, program_[grid], extents_of(shape(grid)));
  return {region.along.first, region.along.last, rank == 1 ? prelude::fold_cells : 1,
          rank == 1 ? 1 : double(width) * double(rank == 3 ? height : 1)};
}

void Workspace::save() {
  for (const auto& field : fields_) field->save();
}

void Workspace::restore() {
  idle_tiles_.forget();
  for (const auto& field : fields_) field->restore();
}

std::size_t Workspace::allocated_bytes() const {
  std::size_t bytes = 0;
  for (const auto& field : fields_) bytes += field->allocated_bytes();
  return bytes;
}

void Workspace::compute_uniforms(const Code& code, State& state, std::vector<std::int64_t>& words) {
  if (code.instructions.empty()) return;
  Machine& machine = machines_.try_emplace(&code, program_, code).first->second;
  machine.run(state, this);
  for (std::size_t n = 0; n < code.results.size(); ++n) words.push_back(machine.result(n));
}

Bits Workspace::perform(const Instruction& instruction, std::span<const Bits> operands) {
  Bits& value = (*this)[instruction.field()].uniform;
  if (instruction.op == Op::Store) value = operands[1];
  return value;
}

void Workspace::upload(Uploaded& to, std::span<const std::int64_t> values, const ScalarType& type) {
  if (to.values.size() >= values.size() &&
      std::ranges::equal(values, std::span(to.values).first(values.size())))
    return;
  const std::vector<std::byte> bytes = type.store_all(values);
  if (!to.memory || to.memory->size() < bytes.size()) {
    device_.finish();
    to.memory = device_.allocate(bytes.size());
  }
  to.memory->upload(0, bytes);
  to.values.assign(values.begin(), values.end());
}

void Workspace::compute_tables(const Plan& plan, State state) {
  for (const ComputedTable& table : plan.tables) {
    Machine machine(program_, table.entry);
    std::vector<Bits> entries;
    for (machine.cell[0] = 0; machine.cell[0] < table.length; ++machine.cell[0]) {
      machine.run(state);
      entries.push_back(machine.result(0));
    }
    upload(tables_[table.target], entries, table.type);
  }
}

bool Workspace::may_change(std::int32_t table) const {
  return table < std::ssize(program_.variables) && program_.variables[table].may_change();
}

bool Workspace::has_fixed_tables(const Kernel& kernel) const {
  return std::ranges::none_of(kernel.arguments, [&](const Argument& argument) {
    return argument.kind == Argument::Kind::Table && may_change(argument.target);
  });
}

void Workspace::upload_tables(const Kernel& kernel, const State& state) {
  for (const auto [kind, target] : kernel.arguments) {
    if (kind != Argument::Kind::Table || target >= std::ssize(program_.variables)) continue;
    const Variable& variable = program_.variables[target];
    Uploaded& table = tables_[target];
    if (std::exchange(table.is_stale, false) || may_change(target))
      upload(table, state.variables[target], variable.type);
  }
}

void Workspace::append_arguments(const Kernel& kernel, std::vector<std::int64_t>& words,
                                 std::span<const FieldId> in_place) {
  for (const auto [kind, target] : kernel.arguments) {
    switch (kind) {
      case Argument::Kind::Shape: append_words(words, shapes_[target]); break;
      case Argument::Kind::Table: append_words(words, tables_.at(target).memory->address()); break;
      case Argument::Kind::Claims: append_words(words, fields_[target]->claims().address()); break;
      default: {
        const bool is_next =
            kind == Argument::Kind::Output && std::ranges::count(in_place, FieldId{target}) == 0;
        append_words(words, (is_next ? fields_[target]->next() : fields_[target]->current()).address());
      }
    }
  }
}

void Workspace::launch(const Kernel& kernel, const Dispatch& dispatch, std::span<const std::int64_t> steps,
                       std::span<const FieldId> in_place) {
  arguments_.clear();
  append_arguments(kernel, arguments_, in_place);
  append_words(arguments_, dispatch.job);
  Loaded& loaded = loaded_.at(&kernel);
  if (!kernel.steps_inline) {
    upload(loaded.steps, steps, ScalarType());
    append_words(arguments_, loaded.steps.memory->address());
  } else {
    const std::size_t size = arguments_.size() + kernel.steps * kernel.step_words;
    arguments_.insert(arguments_.end(), steps.begin(), steps.end());
    arguments_.resize(size);
  }
  loaded.function->launch(dispatch.launch, arguments_);
}

}  // namespace gcac
