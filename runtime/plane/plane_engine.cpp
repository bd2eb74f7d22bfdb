#include "runtime/plane/plane_engine.hpp"

#include <utility>

#include "runtime/core/exact_sum.hpp"
#include "runtime/plane/leaper.hpp"
#include "runtime/plane/rest.hpp"
#include "runtime/support/caller.hpp"

namespace gcac::plane {
namespace {

constexpr std::size_t most_rests = 256;

Call call_of(const Program& program, RuleId id, const State& state) {
  const PlaneRule& rule = program.plane->rules[id.index];
  Call call = {id, rule.is_timed ? state.generation : 0, state.ordinal};
  for (const VariableId input : rule.inputs) call.inputs.push_back(state[input]);
  return call;
}

class PlaneEngine final : public Engine, private Plane, private Environment {
 public:
  PlaneEngine(const Program& declared, const Program& bounded, EngineFactory make_bounded, const State& state)
      : program_(declared),
        make_bounded_(make_bounded),
        world_(declared, state),
        atlas_(bounded, std::move(make_bounded), world_.tree),
        hashlife_(world_, atlas_),
        cache_(world_, declared.plane->is_steady),
        leaper_(world_, hashlife_, cache_),
        window_box_{{}, state.extents(declared.grids[0])} {
    configure(state);
    leaper_.is_on_gpu = atlas_.report().backend == "cuda";
  }

  World& world() {
    finish();
    is_window_current_ = false;
    return world_;
  }

  void update(RuleId id, State& state) override {
    const PlaneRule& rule = rule_of(id);
    if (!rule.covers_plane) return update_window(id, state);
    note_loaded(state);
    helpers_.push_back(call_of(program_, id, state));
    if (rule.is_helper) return;
    // Rules that run in a row may share a kernel, so a batch ends only with a step.
    if (state.ordinal == 0 && reach_of(waiting_) + step_reach_ > world_.tree.side(0) / 2) finish();
    if (state.ordinal == 0) whole_steps_ = waiting_.size();
    try {
      require_rest(helpers_.back(), state);
    } catch (const Error&) {
      waiting_.resize(whole_steps_);
      helpers_.clear();
      throw;
    }
    step_reach_ = (state.ordinal == 0 ? 0 : step_reach_) + std::max<std::int64_t>(rule.reach, 1);
    std::ranges::move(std::exchange(helpers_, {}), std::back_inserter(waiting_));
  }

  Folded fold(RuleId id, State& state) override {
    const PlaneRule& rule = rule_of(id);
    if (!rule.covers_plane) return window(state).fold(id, state);
    note_loaded(state);
    helpers_.clear();
    finish();
    Call call = call_of(program_, id, state);
    call.ordinal = rule.is_placed ? call.ordinal : 0;
    const Bits of_blank = term_of_blank(call, state);
    call.rule = rule.term_rule;
    const std::vector calls = {call};
    const Work work = work_of(calls);
    const ScalarType& type = program_[rule.terms].type;
    if (rule.combine != Combine::Add || !is_real(type.computed()))
      return {hashlife_.fold(work, rule.terms, type, rule.combine, of_blank, cache_.memo_for(work))};
    std::vector<Bits> limbs(limbs_for(Type::F64));
    hashlife_.survey(work, rule.terms, [&](std::size_t /*square*/, std::span<const std::byte> row) {
      for (const Bits term : type.load_all(row))
        if (term != 0)
          split_into_limbs(Type::F64, term, [&](std::int64_t limb, Bits part) { limbs[limb] += part; });
    });
    return {bits_of(total_of_limbs(Type::F64, limbs))};
  }

  void read(FieldId field, std::int64_t first, std::span<std::byte> cells) override {
    if (!program_[program_[field].grid].is_endless()) return window_->read(field, first, cells);
    finish();
    for_each_box(field, first, cells, [&](const Canvas& canvas) { world_.read(canvas); });
  }

  void write(FieldId field, std::int64_t first, std::span<const std::byte> cells) override {
    for_each_box(field, first, writable(cells), [&](const Canvas& canvas) { world().write(canvas); });
  }

  void reconfigure(const State& state) override {
    for (const FieldId id : world_.tree.fields())
      if (state[program_[id].initial] != configured_[program_[id].initial])
        throw call_error("the default of field '{}' fills an endless grid, and so cannot change",
                         program_[id].name);
    finish();
    configure(state);
    cache_.collect();
  }

  Plane* plane() override { return this; }

  void finish() override {
    if (waiting_.empty()) return;
    is_window_current_ = false;
    const std::vector<Call> calls = std::exchange(waiting_, {});
    whole_steps_ = 0;
    const Work work = work_of(calls);
    hashlife_.apply(work, cache_.memo_for(work));
  }

  EngineReport report() const override {
    EngineReport report = atlas_.report();
    report.buffer_bytes += std::int64_t(cache_.bytes());
    report.pass_steps = program_.plane->is_steady ? 1 : world_.tree.side(0);
    if (window_) report.compile_seconds += window_->report().compile_seconds;
    return report;
  }

 private:
  const PlaneRule& rule_of(RuleId id) const { return program_.plane->rules[id.index]; }

  void configure(const State& state) {
    atlas_.configure(configured_ = state);
    window_.reset();
    rests_.clear();
    step_.reset();
  }

  // Files are loaded after the engine is made, and a rule may ask which were.
  void note_loaded(const State& state) {
    if (state.loaded != configured_.loaded) configure(state);
  }

  // A canvas serves both ways, and the world does not write to one that it takes cells from.
  static std::span<std::byte> writable(std::span<const std::byte> cells) {
    return {const_cast<std::byte*>(cells.data()), cells.size()};
  }

  // Cells that follow each other in the window are a few boxes: parts of rows, rows, and whole slices.
  void for_each_box(FieldId field, std::int64_t first, std::span<std::byte> cells,
                    const std::function<void(const Canvas&)>& visit) const {
    const std::int64_t cell_bytes = program_[field].cell_bytes();
    while (!cells.empty()) {
      const Coordinates corner = cell_numbered(first, window_box_.high);
      Coordinates size = {1, 1, 1};
      std::int64_t left = std::ssize(cells) / cell_bytes;
      for (int axis = 0; axis < 3; left /= size[axis++]) {
        size[axis] = std::min(left, window_box_.high[axis] - corner[axis]);
        if (size[axis] < window_box_.high[axis]) break;
      }
      const Box box = Box::at(corner, size);
      visit(world_.tree.canvas_of(field, box, cells.data()));
      first += box.cells();
      cells = cells.subspan(box.cells() * cell_bytes);
    }
  }

  void read_cell(FieldId field, const Coordinates& cell, std::span<std::byte> elements) override {
    finish();
    const Box box = Box::at(cell, {1, 1, 1});
    if (world_.tree.box_of(world_.level, world_.corner).within(box).empty())
      std::ranges::copy(program_[field].type.store_all(configured_[program_[field].initial]),
                        elements.begin());
    else
      world_.read(world_.tree.canvas_of(field, box, elements.data()));
  }

  void write_cell(FieldId field, const Coordinates& cell, std::span<const std::byte> elements) override {
    world().write(world_.tree.canvas_of(field, Box::at(cell, {1, 1, 1}), writable(elements).data()));
  }

  // Calls move(field, first, cells) for blocks of the whole window.
  void for_each_block(const std::function<void(FieldId, std::int64_t, std::span<std::byte>)>& move) {
    for (std::size_t n = 0; n < world_.tree.fields().size(); ++n) {
      const auto cell_bytes = std::int64_t(world_.tree.cell_bytes(n));
      const std::int64_t block = std::max<std::int64_t>(1, (1 << 24) / cell_bytes);
      std::vector<std::byte> cells;
      for (std::int64_t first = 0; first < window_box_.cells(); first += block) {
        cells.resize(std::min(block, window_box_.cells() - first) * cell_bytes);
        move(world_.tree.fields()[n], first, cells);
      }
    }
  }

  Engine& window(const State& state) {
    finish();
    if (!window_) {
      window_ = make_bounded_(state);
      is_window_current_ = false;
    }
    if (!std::exchange(is_window_current_, true))
      for_each_block([&](FieldId field, std::int64_t first, std::span<std::byte> cells) {
        read(field, first, cells);
        window_->write(field, first, cells);
      });
    return *window_;
  }

  void update_window(RuleId id, State& state) {
    const bool changes_cells = state.initialising && !rule_of(id).is_helper;
    // That of a loaded pattern may be too large to hold.
    if (changes_cells && !window_ && !may_write(program_, rule_of(id).body, state)) return;
    window(state).update(id, state);
    if (!changes_cells) return;
    for_each_block([&](FieldId field, std::int64_t first, std::span<std::byte> cells) {
      window_->read(field, first, cells);
      write(field, first, cells);
    });
    is_window_current_ = true;
  }

  const Rest& rest_for(const Call& call, const State& state) {
    if (rests_.size() > most_rests) rests_.clear();
    const auto [entry, is_new] = rests_.try_emplace(call);
    if (is_new) entry->second = rest_of(program_, rule_of(call.rule).body, state);
    return entry->second;
  }

  void require_rest(const Call& call, const State& state) {
    const Rest& rest = rest_for(call, state);
    if (rest.change == nullptr) return;
    const Field& field = program_[rest.change->field()];
    throw input_error(
        program_.place(rest.change->line),
        "an endless grid must be at rest wherever every cell has its default, but in generation {} "
        "this {}; give the grid a boundary",
        state.generation,
        rest.written
            ? formatted("can set '{}' to {} there", field.name, typed_text(field.type, *rest.written))
            : formatted("may change '{}' there", field.name));
  }

  Bits term_of_blank(const Call& call, const State& state) {
    const PlaneRule& rule = rule_of(call.rule);
    const std::optional<Bits> term = rest_for(call, state).term;
    const Type type = program_[rule.terms].type.computed();
    if (term && (rule.combine != Combine::Add || (is_real(type) ? as_real(type, *term) == 0 : *term == 0)))
      return *term;
    throw input_error(program_.place(rule.line),
                      "this fold is over an endless grid, so its term must be {} wherever every cell has its "
                      "default, as `c.alive ? c.x : 0` is",
                      rule.combine == Combine::Add ? "0" : "the same");
  }

  std::int64_t reach_of(std::span<const Call> calls) const {
    std::int64_t reach = 0;
    for (const Call& call : calls)
      if (!rule_of(call.rule).is_helper) reach += std::max<std::int64_t>(rule_of(call.rule).reach, 1);
    return reach;
  }

  Work work_of(std::span<const Call> calls) const {
    Work work = {calls};
    for (const Call& call : calls) {
      work.reach += rule_of(call.rule).reach;
      work.is_placed |= rule_of(call.rule).is_placed;
    }
    return work;
  }

  Bits perform(const Instruction& foreach, std::span<const Bits> /*operands*/) override {
    step_->push_back(call_of(program_, foreach.rule(), *recorded_));
    if (!rule_of(foreach.rule()).is_helper) require_rest(step_->back(), *recorded_);
    return 0;
  }

  const std::vector<Call>& steady_step(State state) {
    if (step_) return *step_;
    step_.emplace();
    recorded_ = &state;
    if (const std::optional<Error> refusal =
            failure_of([&] { Machine(program_, program_.step).run(state, this); })) {
      step_.reset();
      throw Error(*refusal);
    }
    return *step_;
  }

  std::int64_t leap(std::int64_t most, const State& state) override {
    note_loaded(state);
    is_window_current_ = false;
    return caller().interrupted() ? 0 : leaper_.take(work_of(steady_step(state)), most);
  }

  std::optional<Error> shortage(const State& state) override {
    if (!cache_.is_full()) return std::nullopt;
    finish();
    const bool is_collected = !failure_of([&] { cache_.collect(); });
    if (is_collected && cache_.has_room()) return std::nullopt;
    return machine_error(
        "out of memory at generation {}: the pattern takes {}, and its steps need several times that",
        state.generation, byte_count(double(cache_.bytes())));
  }

  const Program& program_;
  EngineFactory make_bounded_;
  State configured_;
  World world_;
  mutable Atlas atlas_;
  HashLife hashlife_;
  Cache cache_;
  Leaper leaper_;

  Box window_box_;
  std::unique_ptr<Engine> window_;
  bool is_window_current_ = false;

  std::vector<Call> waiting_, helpers_;
  std::size_t whole_steps_ = 0;  // The waiting calls before those of the latest step.
  std::int64_t step_reach_ = 0;
  std::map<Call, Rest> rests_;

  std::optional<std::vector<Call>> step_;
  const State* recorded_ = nullptr;
};

}  // namespace

Program as_declared(Program bounded) {
  if (!bounded.plane) return bounded;
  const PlaneSupport& support = *bounded.plane;
  for (Grid& grid : bounded.grids) {
    if (!grid.is_endless()) continue;
    grid.extents = support.window;
    std::erase_if(grid.fields, [&](FieldId id) { return std::ranges::count(support.positions, id) > 0; });
  }
  for (int axis = 0; axis < 3; ++axis)
    if (support.extents[axis] != support.window[axis])
      bounded.variables[support.extents[axis].index].kind = Variable::Kind::Derived;
  return bounded;
}

std::unique_ptr<Engine> make_engine(const Program& declared, const Program& bounded,
                                    EngineFactory make_bounded, const State& state) {
  return std::make_unique<PlaneEngine>(declared, bounded, std::move(make_bounded), state);
}

World* world_of(Engine& engine) {
  auto* const own = dynamic_cast<PlaneEngine*>(&engine);
  return own == nullptr ? nullptr : &own->world();
}

}  // namespace gcac::plane
