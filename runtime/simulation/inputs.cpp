#include "runtime/simulation/inputs.hpp"

#include <algorithm>

#include "runtime/simulation/fields.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

class ArrayInput : public Input {
 public:
  ArrayInput(const Program& program, FieldId field, const NamedFile& file, const Coordinates& settled,
             const io::TableStyle& style)
      : program_(program), field_(field), rank_(program[program[field].grid].rank) {
    const io::Purpose purpose = {
        .values = purpose_of(program[field].type),
        .takes = [&](const io::Shape& shape) { return fits(without_surplus(shape), settled); },
        .table = style,
        .names = {full_name(program, field), program[field].name},
        .axes = axes()};
    reader_ = file.in_memory ? file.in_memory() : io::open_array(file.path, purpose);
    shape_ = without_surplus(reader_->layout().shape);
    if (reader_->layout().count() == 0)
      throw input_error(file.path, "the array is empty: its shape is {}",
                        io::shape_text(reader_->layout().shape));
  }

  Coordinates wanted_extents() const override {
    Coordinates extents = {};
    if (shape_.size() == axes()) std::reverse_copy(shape_.begin(), shape_.begin() + rank_, extents.begin());
    return extents;
  }

  void check(const State& state) const override {
    if (fits(shape_, state.extents(program_[program_[field_].grid]))) return;
    throw input_error(reader_->name(), "its shape is {}, but field {} has the shape {}",
                      io::shape_text(reader_->layout().shape), full_name(program_, field_),
                      io::shape_text(layout_of(program_, state, field_).shape));
  }

  void load(Simulation& simulation) override { load_field(simulation, field_, *reader_); }

 private:
  std::size_t axes() const { return rank_ + program_[field_].shape.size(); }

  // A table has no vectors: it holds one as a row or a column.
  io::Shape without_surplus(io::Shape shape) const {
    while (shape.size() > axes() && std::ranges::count(shape, 1) > 0)
      shape.erase(std::ranges::find(shape, 1));
    return shape;
  }

  // An extent of 0 stands for any.
  bool fits(const io::Shape& shape, const Coordinates& extents) const {
    io::Shape needed(extents.rend() - rank_, extents.rend());
    needed.insert(needed.end(), program_[field_].shape.begin(), program_[field_].shape.end());
    if (axes() > 2 && shape.size() == 2)
      needed = {element_count({needed.begin(), needed.end() - 1}), needed.back()};
    return std::ranges::equal(
        shape, needed, [](std::int64_t has, std::int64_t needs) { return needs == 0 || has == needs; });
  }

  const Program& program_;
  FieldId field_;
  int rank_;
  std::unique_ptr<io::ArrayReader> reader_;
  io::Shape shape_;
};

}  // namespace

std::unique_ptr<Input> open_input(const Program& program, FieldId field, const NamedFile& file,
                                  const Coordinates& settled, const io::TableStyle& style) {
  return std::make_unique<ArrayInput>(program, field, file, settled, style);
}

}  // namespace gcac::run
