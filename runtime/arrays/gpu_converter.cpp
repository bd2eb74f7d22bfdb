#include "runtime/arrays/gpu_converter.hpp"

#include <cstring>

#include "runtime/engine/workspace.hpp"
#include "runtime/jit/compile.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/numbers.hpp"

namespace gcac::run {
namespace {

prelude::NumberType number_type(io::Element element) { return {io::kind_of(element), io::bytes_of(element)}; }

prelude::PlainCells plain_cells(const MemoryArray& array, int rank, std::int64_t element) {
  const std::int64_t size = io::bytes_of(array.layout.element);
  std::int64_t offset = 0;
  for (std::int64_t axis = std::ssize(array.strides); axis-- > rank; element /= array.layout.shape[axis])
    offset += element % array.layout.shape[axis] * array.strides[axis];
  const auto stride = [&](int axis) { return axis < rank ? size * array.strides[rank - 1 - axis] : 0; };
  return {reinterpret_cast<std::int64_t>(array.data) + size * offset, stride(0), stride(1), stride(2),
          number_type(array.layout.element)};
}

template <class Arguments>
void launch_over_packets(const Device& gpu, Function& kernel, const Arguments& arguments) {
  constexpr std::int64_t warps_a_block = 8, blocks_a_processor = 16;
  const std::int64_t blocks =
      std::min(divide_up(arguments.shape.rows * arguments.shape.packets, warps_a_block),
               blocks_a_processor * gpu.processors());
  std::vector<std::int64_t> words;
  append_words(words, arguments);
  kernel.launch({.blocks = {blocks, 1, 1}, .threads = {warp, warps_a_block}}, words);
}

}  // namespace

std::string conversion_source() {
  return with_includes("#include \"runtime/arrays/conversions.cu\"\n", conversion_files());
}

GpuConverter::GpuConverter(const Program& program, Device& gpu)
    : program_(program),
      gpu_(gpu),
      library_(gpu.load(jit::compile_cuda(conversion_source(), gpu.sm()).image)),
      export_(library_->function("export_cells")),
      survey_(library_->function("survey_cells")),
      import_(library_->function("import_cells")),
      test_timer_(library_->function("test_timer")),
      results_(gpu.allocate(sizeof(prelude::Survey))) {}

void GpuConverter::launch_for_each_element(Function& kernel, FieldId id, const FieldStore& store,
                                           const MemoryArray& array) {
  const Field& field = program_[id];
  const io::Limits limits = limits_of(field.type, "");
  for (std::int64_t element = 0; element < field.length(); ++element)
    launch_over_packets(
        gpu_, kernel,
        prelude::Conversion{store.shape(), store.stored_cells().of_element(element),
                            plain_cells(array, program_[field.grid].rank, element),
                            number_type(element_for(field.type)), limits.lowest, limits.highest, element,
                            field.length(), reinterpret_cast<prelude::Survey*>(results_->address())});
  gpu_.finish();
}

void GpuConverter::export_cells(FieldId field, const FieldStore& store, const MemoryArray& array) {
  launch_for_each_element(*export_, field, store, array);
}

void GpuConverter::import_cells(FieldId field, FieldStore& store, const MemoryArray& array) {
  store.is_blank = false;
  launch_for_each_element(*import_, field, store, array);
}

std::vector<std::byte> GpuConverter::check(FieldId field, const FieldStore& store, const MemoryArray& array,
                                           const std::string& name) {
  prelude::Survey found = {INT64_MAX, INT64_MIN, 1, INT64_MAX};
  results_->upload(0, std::as_bytes(std::span(&found, 1)));
  launch_for_each_element(*survey_, field, store, array);
  results_->download(0, std::as_writable_bytes(std::span(&found, 1)));
  const ScalarType& type = program_[field].type;
  if (found.first_misfit != INT64_MAX)
    throw input_error(name, "the value at {} does not fit {}",
                      io::index_text(array.layout.shape, found.first_misfit),
                      limits_of(type, "field " + full_name(program_, field)).holder);
  std::vector<std::byte> samples;
  for (const Bits value : {found.lowest, found.highest, found.even == 1 ? found.lowest : found.even}) {
    samples.resize(samples.size() + type.bytes());
    std::memcpy(&samples[samples.size() - type.bytes()], &value, type.bytes());
  }
  return samples;
}

bool GpuConverter::holds(const Timer& timer, Workspace& workspace) {
  static_assert(sizeof(Timer::Stage) == sizeof(prelude::TimerStage));
  const std::span stages = std::as_bytes(std::span(timer.stages));
  const std::unique_ptr<Memory> memory = gpu_.allocate(sizeof(Bits) + stages.size());
  memory->upload(sizeof(Bits), stages);
  launch_over_packets(
      gpu_, *test_timer_,
      prelude::TimerTest{workspace[timer.stage].shape(), workspace[timer.stage].stored_cells(),
                         workspace[timer.counter].stored_cells(),
                         reinterpret_cast<prelude::TimerStage*>(memory->address() + sizeof(Bits)),
                         std::ssize(timer.stages), reinterpret_cast<prelude::i64*>(memory->address())});
  Bits is_broken = 0;
  memory->download(0, std::as_writable_bytes(std::span(&is_broken, 1)));
  return is_broken == 0;
}

}  // namespace gcac::run
