#include "runtime/arrays/field_arrays.hpp"

#include "runtime/simulation/fields.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

// Whether every value of its element in an array is one of its own.
bool takes_any_bits(const ScalarType& type) {
  return is_real(type.computed()) || (type.kind != ScalarType::Kind::Enum && type.width == 8 * type.bytes());
}

}  // namespace

FieldArrays::FieldArrays(Simulation& simulation)
    : simulation_(simulation), program_(simulation.program()), fields_(device_fields(simulation.engine())) {
  if (fields_ != nullptr && fields_->device().target() == Target::Cuda)
    gpu_.emplace(fields_->device().ordinal());
}

GpuConverter& FieldArrays::converter() {
  if (!converter_) {
    converter_ = std::make_unique<GpuConverter>(program_, fields_->device());
    fields_->check_timers_by(std::bind_front(&GpuConverter::holds, converter_.get()));
  }
  return *converter_;
}

std::string FieldArrays::name_for(FieldId field) const { return "the array for " + program_[field].name; }

MemoryArray FieldArrays::copy_to_host(FieldId field) {
  MemoryArray array = host_array(layout_of(program_, simulation_.state(), field));
  simulation_.read(field, 0, array.bytes());
  return array;
}

MemoryArray FieldArrays::copy_on_device(FieldId field) {
  if (!gpu_) return copy_to_host(field);
  const io::Layout layout = layout_of(program_, simulation_.state(), field);
  const std::unique_ptr<Memory> memory =
      fields_->device().allocate(layout.count() * io::bytes_of(layout.element));
  MemoryArray array = {layout, dense_strides(layout.shape), reinterpret_cast<std::byte*>(memory->address()),
                       gpu(), memory->owner()};
  converter().export_cells(field, fields_->store(field), array);
  return array;
}

void FieldArrays::write(FieldId field, const MemoryArray& array) {
  const io::Layout layout = layout_of(program_, simulation_.state(), field);
  const ScalarType& type = program_[field].type;
  if (array.layout.shape != layout.shape)
    throw input_error(name_for(field), "its shape is {}, but field {} has the shape {}",
                      io::shape_text(array.layout.shape), full_name(program_, field),
                      io::shape_text(layout.shape));
  if (!array.gpu) {
    if (array.layout == layout && array.strides == dense_strides(layout.shape) && takes_any_bits(type))
      return simulation_.engine().write(field, 0, array.bytes());
    const MemoryArray cells = host_array(layout);
    reader_of(array, name_for(field))
        ->read_as(layout.element, cells.bytes(), limits_of(type, "field " + full_name(program_, field)));
    return simulation_.engine().write(field, 0, cells.bytes());
  }
  if (!gpu_ || array.gpu != gpu())
    throw input_error(name_for(field), "it is on GPU {}, and the simulation on {}; move it there", *array.gpu,
                      gpu_ ? formatted("GPU {}", gpu_->ordinal()) : "the CPU");
  gpu_->synchronize_all();
  const std::vector<std::byte> samples =
      converter().check(field, fields_->store(field), array, name_for(field));
  FieldStore& store = fields_->admit(field, 0, samples);
  if (store.storage().kind == Storage::Kind::Uniform)
    store.write(0, samples);
  else
    converter().import_cells(field, store, array);
}

std::optional<MemoryArray> FieldArrays::in_place(FieldId field, bool allows_strides) {
  if (fields_ == nullptr) return std::nullopt;
  const FieldStore& store = fields_->store(field);
  const ScalarType& type = program_[field].type;
  if (store.storage().kind != Storage::Kind::Array || store.converts() || !takes_any_bits(type))
    return std::nullopt;
  const io::Layout layout = layout_of(program_, simulation_.state(), field);
  const std::int64_t pitch = std::int64_t(store.shape().quads) * prelude::quad_cells;
  const io::Shape across = {pitch * store.shape().height, pitch, 1};
  io::Shape strides(across.end() - program_[program_[field].grid].rank, across.end());
  for (const std::int64_t layers : dense_strides(program_[field].shape))
    strides.push_back(layers * std::int64_t(store.layer_bytes()) / type.bytes());
  if (!allows_strides && strides != dense_strides(layout.shape)) return std::nullopt;
  fields_->device().finish();
  return MemoryArray{layout, strides, reinterpret_cast<std::byte*>(store.current().address()), gpu(),
                     store.current().owner()};
}

Loan FieldArrays::lend(FieldId field, bool allows_strides) {
  if (std::optional<MemoryArray> own = in_place(field, allows_strides)) return {field, std::move(*own), true};
  return {field, copy_on_device(field)};
}

void FieldArrays::secure(const Loan& loan) {
  constexpr int store_and_loan = 2;
  if (gpu_) gpu_->synchronize_all();
  if (loan.is_in_place && loan.array.owner.use_count() > store_and_loan) fields_->store(loan.field).detach();
}

void FieldArrays::take_back(const Loan& loan) {
  const FieldId field = loan.field;
  if (!loan.is_in_place) return write(field, loan.array);
  // A plan assumes nothing of an array of reals.
  if (is_real(program_[field].type.computed())) return;
  if (gpu_) {
    const MemoryArray cells = in_place(field, true).value();
    fields_->admit(field, 0, converter().check(field, fields_->store(field), cells, name_for(field)));
    return;
  }
  for_each_block(simulation_, field, 0, cell_count(simulation_.state(), program_[program_[field].grid]),
                 [&](std::int64_t first, std::span<std::byte> cells) {
                   simulation_.read(field, first, cells);
                   fields_->admit(field, first, cells);
                 });
}

}  // namespace gcac::run
