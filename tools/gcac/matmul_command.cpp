#include "runtime/io/array.hpp"
#include "runtime/kernels/matmul/cpu_product.hpp"
#include "runtime/kernels/matmul/gpu_product.hpp"
#include "runtime/kernels/matmul/matrix_market.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac/commands.hpp"
#include "tools/gcac/kernel_options.hpp"

namespace gcac {
namespace {

struct MatmulSettings {
  std::string left;
  std::string right;
  std::string output;
  io::TableOptions tables;
  BackendOptions backend;
  StatsFile stats;
};

struct MatmulOperand {
  io::Shape shape;  // As the file has it.
  matmul::Matrix matrix;
};

bool is_matrix_market(const std::string& path) { return extension_of(path) == ".mtx"; }

// As in NumPy, a vector is a row on the left and a column on the right.
MatmulOperand read_operand(const std::string& path, bool on_left, const io::TableOptions& tables) {
  if (is_matrix_market(path)) {
    matmul::Matrix matrix = matmul::parse_matrix_market(read_input(path, cpu::free_memory() / 3), path);
    return {{matrix.rows(), matrix.columns()}, std::move(matrix)};
  }
  if (!io::is_array_file(path))
    throw input_error(path, "a matrix must be in a .npy, .mtx, .csv or .tsv file");
  const auto reader = io::open_array(path, {.table = tables.of(path)});
  const io::Shape shape = reader->layout().shape;
  if (shape.empty() || shape.size() > 2)
    throw input_error(path, "the shape {} is neither a matrix nor a vector", io::shape_text(shape));
  const bool vector = shape.size() == 1;
  matmul::Matrix matrix(vector && on_left ? 1 : shape.front(), vector && !on_left ? 1 : shape.back(), path);
  reader->read(matrix.values());
  return {shape, std::move(matrix)};
}

void write_product(const std::string& path, const matmul::Matrix& product, const io::Shape& shape) {
  if (is_matrix_market(path)) return matmul::write_matrix_market(product, path);
  const auto writer = io::create_array(path, {io::Element::F32, shape});
  writer->write(std::as_bytes(product.values()));
  writer->commit();
}

matmul::Times multiply_with_progress(const matmul::Matrix& a, const matmul::Matrix& b, matmul::Matrix& c) {
  const Stopwatch watch;
  Progress progress("rows", double(c.rows()));
  matmul::multiply_on_cpu(a, b, c, [&](double fraction) { progress.show(fraction * double(c.rows())); });
  return {.run_seconds = watch.seconds()};
}

void run_matmul(const MatmulSettings& settings) {
  if (!is_matrix_market(settings.output) && !io::can_create_array(settings.output))
    throw call_error("--output takes a .npy, .mtx, .csv or .tsv file, not '{}'", settings.output);
  reserve_output(settings.output, "--output");
  const std::optional<cuda::Device> gpu = choose_gpu(settings.backend);
  const auto [a_shape, a] = read_operand(settings.left, true, settings.tables);
  const auto [b_shape, b] = read_operand(settings.right, false, settings.tables);
  if (a.columns() != b.rows())
    throw input_error(settings.left,
                      "its shape {} does not suit the shape {} of {}: the first needs as many columns as the "
                      "second has rows",
                      io::shape_text(a_shape), io::shape_text(b_shape), settings.right);

  matmul::Matrix c(a.rows(), b.columns(), "the product");
  const matmul::Times times = gpu ? matmul::multiply_on_gpu(*gpu, a, b, c) : multiply_with_progress(a, b, c);
  io::Shape shape;
  if (a_shape.size() == 2) shape.push_back(c.rows());
  if (b_shape.size() == 2 || shape.empty()) shape.push_back(c.columns());
  write_product(settings.output, c, shape);

  const double operations = 2.0 * double(c.values().size()) * double(a.columns());
  const double rate = times.run_seconds > 0 ? operations / times.run_seconds : 0;
  console().tell(formatted("{} by {} on {}: {:.3g} s, {:.3g} FLOP/s", io::shape_text(a_shape),
                           io::shape_text(b_shape), backend_name(gpu), times.run_seconds, rate));
  settings.stats.write({{"backend", backend_name(gpu)},
                        {"m", a.rows()},
                        {"n", b.columns()},
                        {"k", a.columns()},
                        {"compile_seconds", times.compile_seconds},
                        {"run_seconds", times.run_seconds},
                        {"flops_per_second", rate}});
}

}  // namespace

Command matmul_command() {
  Command command("matmul", "Multiply two matrices in single precision");
  auto& settings = command.settings<MatmulSettings>();
  command.text("A", "", settings.left, "The left matrix: .npy, .mtx, .csv or .tsv").required = true;
  command.text("B", "", settings.right, "The right matrix").required = true;
  command
      .text("-o,--output", "FILE", settings.output,
            "Where to save the product; the extension gives the format")
      .required = true;
  add_table_option(command, settings.tables);
  add_backend_options(command, settings.backend);
  settings.stats.add_option(command);
  command.action = [&settings] { run_matmul(settings); };
  return command;
}

}  // namespace gcac
