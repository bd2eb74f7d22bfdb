#pragma once

#include <optional>

#include "runtime/kernels/matmul/gpu_product.hpp"
#include "runtime/kernels/matmul/operand.hpp"

namespace gcac::matmul {

// What may be asked for: "auto", "f32", "f64" and "i64".
std::vector<std::string> precision_names();
// Nothing for "auto". An unknown name is a call error.
std::optional<io::Element> precision_named(std::string_view name);
std::string_view precision_name(io::Element element);

// NumPy's result type, except that all integers give I64, where NumPy's narrower ones would wrap. F16 counts
// as F32.
io::Element product_element(io::Element left, io::Element right);

struct Product {
  Matrix matrix;
  io::Shape shape;  // A vector adds no axis to it.
  Dimensions size;
  Times times;
};

// As in NumPy, a vector is a row on the left and a column on the right. Without a `precision`, the
// operands give it.
Product multiply(Operand left, Operand right, std::optional<io::Element> precision,
                 const std::optional<cuda::Device>& gpu);

}  // namespace gcac::matmul
