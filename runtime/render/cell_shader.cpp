#include "runtime/render/cell_shader.hpp"

#include <algorithm>

namespace gcac::run {
namespace {

// Cells of reals may all differ.
constexpr std::size_t most_known_cells = 1 << 16;

const Code& body_of(const Program& program, const View& view) {
  return program.plane.value().rules[view.rule.index].body;
}

// The axis of the pixel's coordinate that a value is, or else -1.
std::int64_t axis_of(const Code& body, Value value) {
  const Instruction& one = body[value];
  if (one.op == Op::Bound) return axis_of(body, one.operands[0]);
  return one.op == Op::Coordinate ? one.immediate : -1;
}

bool sees_own_cell_alone(const Code& body) {
  return std::ranges::all_of(body.instructions, [&](const Instruction& one) {
    if (one.op == Op::Call || is_draw(one.op)) return false;
    if (one.op == Op::Bound) return true;
    for (std::int64_t n = 0; n < std::ssize(one.operands); ++n)
      if (axis_of(body, one.operands[n]) != (one.op == Op::Load && n <= 2 ? n - 1 : -1)) return false;
    return true;
  });
}

}  // namespace

bool can_follow(const Program& program, const State& state, const Subject& subject) {
  if (!program.plane || subject.view == nullptr) return program.plane.has_value();
  const auto asks_engine = [](const Instruction& one) {
    return one.op == Op::Load || (one.op > Op::Set && one.op < Op::If);
  };
  return program.grids[0].rank == 2 &&
         state.extents(program[program[subject.field].grid]) == state.extents(program.grids[0]) &&
         std::ranges::none_of(subject.view->prepare.instructions, asks_engine) &&
         sees_own_cell_alone(body_of(program, *subject.view));
}

CellShader::CellShader(const Program& program, State state, const Subject& subject, Coloring coloring)
    : program_(program),
      state_(std::move(state)),
      subject_(subject),
      coloring_(coloring),
      offsets_(program.fields.size()) {
  for (std::size_t offset = 0; const FieldId field : state_fields(program)) {
    offsets_[field.index] = offset;
    offset += program[field].cell_bytes();
  }
  if (subject.view == nullptr) return;
  Machine(program, subject.view->prepare).run(state_);
  view_.emplace(program, body_of(program, *subject.view)).cell = {};
}

double CellShader::sample_of(std::string_view cell) {
  cell_ = cell;
  if (!view_) return sample_of_field();
  if (known_.size() > most_known_cells) known_.clear();
  const auto [entry, is_new] = known_.try_emplace(cell_);
  if (is_new) {
    view_->run(state_, this);
    entry->second = double(color_);
  }
  return entry->second;
}

double CellShader::sample_of_field() const {
  if (coloring_ == Coloring::Palette) return state_color(element_of(subject_.field, 0));
  const Field& field = program_[subject_.field];
  const Type type = field.type.computed();
  double sum = 0;
  for (std::int64_t n = 0; n < field.length(); ++n) {
    const Bits element = element_of(subject_.field, n);
    sum += is_real(type) ? as_real(type, element) : double(element);
  }
  return sum;
}

Bits CellShader::element_of(FieldId field, std::int64_t element) const {
  const ScalarType& type = program_[field].type;
  return type.load(
      reinterpret_cast<const std::byte*>(&cell_[offsets_[field.index] + element * type.bytes()]));
}

Bits CellShader::perform(const Instruction& instruction, std::span<const Bits> operands) {
  if (instruction.op == Op::Load) return element_of(instruction.field(), operands[0]);
  ensure(instruction.op == Op::Store, "a view only loads cells and stores its colour");
  color_ = operands[1];
  return 0;
}

}  // namespace gcac::run
