#include "compiler/interp/imported_functions.hpp"

#include "runtime/jit/compile.hpp"
#include "runtime/support/format.hpp"

namespace gcac::interp {
namespace {

std::string from_bits(const std::string& type, const std::string& bits) {
  if (type == "float") return formatted("__builtin_bit_cast(float, unsigned({}))", bits);
  return formatted("{}{})", type == "double" ? "__builtin_bit_cast(double, " : "static_cast<" + type + ">(",
                   bits);
}

std::string to_bits(const std::string& type, const std::string& value) {
  if (type != "float" && type != "double") return value;
  return formatted("__builtin_bit_cast({}, {}({}))", type == "float" ? "unsigned" : "long", type, value);
}

std::string entry_source(const ir::ImportedFunction& function, std::size_t number) {
  std::vector<std::string> arguments;
  arguments.reserve(function.parameter_types.size());
  for (const std::string& type : function.parameter_types)
    arguments.push_back(from_bits(type, formatted("bits[{}]", arguments.size())));
  return formatted(
      "extern \"C\" long gcac_import_{}(const long* bits) {{ return {}; }}\n", number,
      to_bits(function.result_type, formatted("{}({})", function.name, joined(arguments, ", "))));
}

}  // namespace

ImportedFunctions::ImportedFunctions(const ir::Unit& unit) {
  if (unit.imports.empty()) return;
  std::string source = unit.imported_source;
  for (std::size_t n = 0; n < unit.imports.size(); ++n) source += entry_source(unit.imports[n], n);
  library_.emplace(jit::compile_cpp(source));
  for (std::size_t n = 0; n < unit.imports.size(); ++n)
    entries_.push_back(library_->function<Entry>(formatted("gcac_import_{}", n)));
}

}  // namespace gcac::interp
