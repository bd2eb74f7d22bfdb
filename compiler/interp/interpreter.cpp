#include "compiler/interp/interpreter.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <set>

#include "compiler/interp/imported_functions.hpp"
#include "runtime/core/exact_sum.hpp"
#include "runtime/cpu/memory.hpp"
#include "runtime/prelude/layout.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac::interp {
namespace {

using Cells = std::vector<std::byte>;

// Adds neighbours in pairs, level by level; an odd one out moves up as it is.
double pairwise_sum(std::vector<double>& terms) {
  for (std::size_t stride = 1; stride < terms.size(); stride *= 2)
    for (std::size_t at = 0; at + stride < terms.size(); at += 2 * stride) terms[at] += terms[at + stride];
  const double sum = terms[0];
  terms.clear();
  return sum;
}

class Interpreter final : public Engine, private Environment {
 public:
  Interpreter(const ir::Unit& unit, const State& state, bool checks)
      : unit_(unit), program_(unit.program), checks_(checks), imports_(unit), cells_(program_.fields.size()) {
    for (const ir::Rule& rule : unit.rules) {
      machines_.emplace_back(program_, rule.body);
      machines_.back().checks = checks;
    }
    double bytes = 0;
    for (const Field& field : program_.fields) {
      const Coordinates extents = state.extents(program_[field.grid]);
      if (!program_[field.grid].is_view)
        bytes += 2.0 * double(extents[0] * extents[1] * extents[2]) * double(field.cell_bytes());
    }
    if (bytes > double(cpu::free_memory()))
      throw machine_error("the interpreter needs {} for these grids, and {} is free", byte_count(bytes),
                          byte_count(double(cpu::free_memory())));
    for (GridId id{0}; id.index < std::ssize(program_.grids); ++id.index)
      if (!program_[id].is_view) allocate(id, state);
  }

  void update(RuleId rule, State& state) override {
    if (program_[unit_[rule].grid].is_view) allocate(unit_[rule].grid, state);
    for (const Instruction& instruction : unit_[rule].body.instructions)
      if (instruction.op == Op::Store) next_.try_emplace(instruction.field(), cells_[instruction.target]);
    for_each_cell(rule, state, [] {});
    for (auto& [field, cells] : next_) cells_[field.index] = std::move(cells);
    next_.clear();
    land_link_writes();
  }

  Folded fold(RuleId rule, State& state) override {
    using Kind = ir::Rule::Kind;
    const Kind kind = unit_[rule].kind;
    const Code& body = unit_[rule].body;
    const Type type = body[body.results[0]].type;
    if (kind == Kind::Sum && is_real(type)) return {bits_of(real_sum(rule, state))};
    if (kind == Kind::Histogram) return histogram(rule, state);
    const bool lowest = kind == Kind::Min || kind == Kind::All;
    const double infinity = (lowest ? 1 : -1) * std::numeric_limits<double>::infinity();
    Bits total = 0;
    if (is_real(type))
      total = bits_of(type, infinity);
    else if (kind != Kind::Sum)
      total = lowest ? ScalarType::of(type).highest() : ScalarType::of(type).lowest();
    const Combine how = kind == Kind::Sum ? Combine::Add : lowest ? Combine::Min : Combine::Max;
    const ScalarType term_type = ScalarType::of(type);
    for_each_cell(rule, state, [&] {
      const Bits term = running_->result(0);
      total = combined(how, term_type, total, term);
    });
    return {total};
  }

  void read(FieldId field, std::int64_t first, std::span<std::byte> cells) override {
    std::ranges::copy_n(address(cells_[field.index], field, first, 0), std::ssize(cells), cells.begin());
  }

  void write(FieldId field, std::int64_t first, std::span<const std::byte> cells) override {
    std::ranges::copy(cells, address(cells_[field.index], field, first, 0));
  }

  void reconfigure(const State& state) override {
    for (const Tally& tally : program_.tallies) allocate(program_[tally.copies].grid, state);
  }

  bool checks() const override { return checks_; }

  void notice(const Instruction& instruction, Bits operand, const State& state) override {
    if (!noticed_.emplace(instruction.line, instruction.op).second) return;
    std::string what = "a division by zero";
    if (instruction.op == Op::ClampIndex)
      what = formatted("index {} is clamped to 0..{}", operand, instruction.immediate - 1);
    if (instruction.op == Op::WrapUnsigned || instruction.op == Op::WrapSigned)
      what = formatted("{} wraps as it is stored in {}{}", operand,
                       instruction.op == Op::WrapSigned ? 'i' : 'u', instruction.immediate);
    if (instruction.op == Op::Store || instruction.op == Op::LinkWrite) {
      const Field& field = program_[instruction.field()];
      what =
          formatted("{} is stored in '{}'",
                    std::isnan(as_real(field.type.computed(), operand)) ? "NaN" : "an infinity", field.name);
    }
    const std::string where = running_ ? cell_text(*grid_, state, index_) : "control code";
    const std::string when = state.initialising ? "init" : formatted("generation {}", state.generation);
    caller().tell(formatted("{}: warning: {}, first in {}, in {}", program_.place(instruction.line), what,
                            where, when));
  }

  void finish() override {}

  EngineReport report() const override {
    EngineReport report{"interp", "the reference interpreter", {"interpreter"}};
    for (const Cells& cells : cells_) report.buffer_bytes += std::ssize(cells);
    return report;
  }

 private:
  struct LinkWrite {
    FieldId field;
    Combine how;
    std::int64_t cell;
    std::int64_t element;
    Bits value;
    std::int64_t writer;
  };

  void allocate(GridId grid, const State& state) {
    const Coordinates extents = state.extents(program_[grid]);
    const std::int64_t count = extents[0] * extents[1] * extents[2];
    for (FieldId id{0}; id.index < std::ssize(program_.fields); ++id.index) {
      const Field& field = program_[id];
      if (field.grid != grid) continue;
      cells_[id.index].resize(count * field.cell_bytes());
      for (std::int64_t cell = 0; cell < count; ++cell)
        for (std::int64_t element = 0; element < field.length(); ++element)
          field.type.store(address(cells_[id.index], id, cell, element), state[field.initial][element]);
    }
  }

  std::byte* address(Cells& cells, FieldId id, std::int64_t cell, std::int64_t element) const {
    const Field& field = program_[id];
    return cells.data() + (cell * field.length() + element) * field.type.bytes();
  }

  template <class Visit>
  void for_each_cell(RuleId rule, State& state, Visit after_each) {
    state_ = &state;
    grid_ = &program_[unit_[rule].grid];
    body_ = &unit_[rule].body;
    running_ = &machines_[rule.index];
    const Coordinates extents = state.extents(*grid_);
    auto& [x, y, z] = running_->cell;
    index_ = 0;
    for (z = 0; z < extents[2]; ++z)
      for (y = 0; y < extents[1]; ++y)
        for (x = 0; x < extents[0]; ++x, ++index_) {
          running_->run(state, this);
          after_each();
        }
    running_ = nullptr;
  }

  double real_sum(RuleId rule, State& state) {
    const Coordinates extents = state.extents(program_[unit_[rule].grid]);
    std::array<std::vector<double>, 4> terms;
    for_each_cell(rule, state, [&] {
      terms[0].push_back(as_f64(running_->result(0)));
      for (int axis = 0; axis < 3 && std::ssize(terms[axis]) == extents[axis]; ++axis)
        terms[axis + 1].push_back(pairwise_sum(terms[axis]));
    });
    return terms[3][0];
  }

  Folded histogram(RuleId rule, State& state) {
    Folded counts(prelude::most_histogram_bins);
    for_each_cell(rule, state, [&] {
      if (const Bits bin = running_->result(0); bin >= 0) ++counts.at(bin);
    });
    return counts;
  }

  void land_link_writes() {
    // The lowest writer goes last and so wins; its own writes stay in order.
    std::ranges::stable_sort(link_writes_, std::greater(), &LinkWrite::writer);
    for (const LinkWrite& write : link_writes_) {
      const ScalarType& type = program_[write.field].type;
      std::byte* const place = address(cells_[write.field.index], write.field, write.cell, write.element);
      type.store(place, combined(write.how, type, type.load(place), write.value));
    }
    link_writes_.clear();
  }

  Bits perform(const Instruction& instruction, std::span<const Bits> operands) override {
    if (instruction.op == Op::Call) return imports_.call(instruction.target, operands);
    const FieldId id = instruction.field();
    const Field& field = program_[id];
    const std::int64_t element = operands[0];
    const Type type = field.type.computed();
    if (checks_ && instruction.op != Op::Load && is_real(type) &&
        !std::isfinite(as_real(type, operands.back())))
      notice(instruction, operands.back());
    if (instruction.op == Op::Store) {
      field.type.store(address(next_.at(id), id, index_, element), operands[1]);
      return 0;
    }
    const Coordinates extents = state_->extents(program_[field.grid]);
    if (!is_inside({operands[1], operands[2], operands[3]}, extents))
      return (*state_)[field.initial][element];
    const std::int64_t cell = number_of({operands[1], operands[2], operands[3]}, extents);
    if (instruction.op == Op::Load) return field.type.load(address(cells_[id.index], id, cell, element));
    if (const auto how = Combine(instruction.immediate); how != Combine::AddReal)
      link_writes_.push_back({id, how, cell, element, operands[4], index_});
    else
      split_into_limbs((*body_)[instruction.operands[4]].type, operands[4],
                       [&](std::int64_t limb, Bits part) {
                         link_writes_.push_back({id, Combine::Add, cell + limb, element, part, index_});
                       });
    return 0;
  }

  void notice(const Instruction& instruction, Bits operand) override {
    notice(instruction, operand, *state_);
  }

  const ir::Unit& unit_;
  const Program& program_;
  bool checks_;
  ImportedFunctions imports_;
  std::vector<Machine> machines_;
  std::vector<Cells> cells_;
  std::set<std::pair<std::int32_t, Op>> noticed_;

  // Of the rule that is running.
  const State* state_ = nullptr;
  const Grid* grid_ = nullptr;
  const Code* body_ = nullptr;
  Machine* running_ = nullptr;
  std::int64_t index_ = 0;
  std::map<FieldId, Cells> next_;
  std::vector<LinkWrite> link_writes_;
};

}  // namespace

std::unique_ptr<Engine> make_interpreter(const ir::Unit& unit, const State& state, bool checks) {
  return std::make_unique<Interpreter>(unit, state, checks);
}

}  // namespace gcac::interp
