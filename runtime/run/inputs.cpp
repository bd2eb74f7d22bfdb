#include "runtime/run/inputs.hpp"

#include <algorithm>

#include "runtime/run/fields.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

class ArrayInput : public Input {
 public:
  ArrayInput(const Program& program, FieldId field, const std::string& path)
      : program_(program),
        field_(field),
        rank_(program[program[field].grid].rank),
        reader_(io::open_array(path)),
        shape_(reader_->layout().shape) {
    if (reader_->layout().count() == 0)
      throw input_error(path, "the array is empty: its shape is {}", io::shape_text(shape_));
    // A table has no vectors: it holds one as a row or a column.
    while (shape_.size() > axes() && std::ranges::count(shape_, 1) > 0)
      shape_.erase(std::ranges::find(shape_, 1));
  }

  Coordinates wanted_extents() const override {
    Coordinates extents = {};
    if (shape_.size() == axes()) std::reverse_copy(shape_.begin(), shape_.begin() + rank_, extents.begin());
    return extents;
  }

  void check(const State& state) const override {
    const io::Layout needed = layout_of(program_, state, field_);
    const io::Shape as_table = {needed.count() / needed.shape.back(), needed.shape.back()};
    if (shape_ == needed.shape || (axes() > 2 && shape_ == as_table)) return;
    throw input_error(reader_->name(), "its shape is {}, but field {} has the shape {}",
                      io::shape_text(reader_->layout().shape), full_name(program_, field_),
                      io::shape_text(needed.shape));
  }

  void load(Simulation& simulation) override { load_field(simulation, field_, *reader_); }

 private:
  std::size_t axes() const { return rank_ + program_[field_].shape.size(); }

  const Program& program_;
  FieldId field_;
  int rank_;
  std::unique_ptr<io::ArrayReader> reader_;
  io::Shape shape_;
};

}  // namespace

std::unique_ptr<Input> open_input(const Program& program, FieldId field, const std::string& path) {
  return std::make_unique<ArrayInput>(program, field, path);
}

}  // namespace gcac::run
