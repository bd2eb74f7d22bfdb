// `import` of C++. The program gcac-import reads the header; its main.cpp describes the records that it
// prints.

#include <algorithm>
#include <filesystem>

#include "compiler/sema/lower.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/own_binary.hpp"
#include "runtime/support/process.hpp"

namespace gcac::sema {
namespace {

namespace fs = std::filesystem;
using Record = std::vector<std::string>;

std::string find_helper(const Context& at, Span span) {
  if (std::string path = find_helper_program("gcac-import"); !path.empty()) return path;
  throw Error(
      Status::Machine,
      formatted(
          "{}: error: an import needs the program gcac-import, which is not beside gcac or in "
          "../libexec/gcac; install Clang's libraries, as `tools/setup import` does, and build gcac again",
          at.program().place(span.line)));
}

std::string find_header(const Context& at, const syntax::Name& name) {
  const fs::path path = beside_its_file(at.compilation->report, name);
  if (!is_readable_file(path))
    at.fail(Mistake::Import, name.span, name.text, formatted("there is no readable file {}", path.string()));
  if (path.filename().string().find('"') != std::string::npos ||
      fs::absolute(path).string().find_first_of("\t\n") != std::string::npos)
    at.fail(Mistake::Import, name.span, name.text, "its path holds a quote, a tab or a newline; rename it");
  if (fs::file_size(path) > limits::source_bytes)
    at.fail(Mistake::SizeLimit, name.span, "a header", limits::source_bytes, "bytes");
  return path;
}

// Takes the records off the front of the helper's output, and leaves the source.
std::vector<Record> take_records(std::string_view& output) {
  std::vector<Record> records;
  while (!output.empty()) {
    const std::string_view line = output.substr(0, output.find('\n'));
    output.remove_prefix(std::min(output.size(), line.size() + 1));
    if (line == "source") break;
    Record& record = records.emplace_back(1);
    for (const char letter : line)
      if (letter == '\t')
        record.emplace_back();
      else
        record.back() += letter;
  }
  return records;
}

ImportedOverload overload_of(const Record& record) {
  ImportedOverload overload = {{record.at(2)}};
  for (std::size_t n = 3; n < record.size(); ++n) {
    const std::size_t colon = record[n].find(':');
    const DataType type = {Scalar::named(record[n].substr(0, colon)).value_or(int_type)};
    (n == 3 ? overload.signature.result : overload.signature.arguments.emplace_back()) = type;
    (n == 3 ? overload.function.result_type : overload.function.parameter_types.emplace_back()) =
        record[n].substr(colon + 1);
  }
  return overload;
}

// How badly an argument suits a parameter.
int distance(const Scalar& argument, const Scalar& parameter) {
  constexpr int unsuitable = 1000;
  if (parameter.is_bool() || argument.enumeration) return argument.is_bool() ? 0 : unsuitable;
  if (parameter.is_integer())
    return argument.is_real() ? unsuitable : argument.is_bool() + (parameter.width < 64);
  const bool single = parameter == f32_type;
  if (argument.untyped) return single;
  if (!argument.is_real()) return 3 + single;
  return argument == parameter ? 0 : single ? 40 : 10;
}

}  // namespace

void import_header(const Context& at, const Declaration& import) {
  Compilation& compilation = *at.compilation;
  const syntax::Name& name = import.name();
  const std::string header = find_header(at, name);
  const Finished helper = run_program(
      {find_helper(at, name.span), header, formatted("header_{}", compilation.imported_texts.size())});
  if (helper.status != 0)
    throw machine_error("gcac-import failed on {} with status {}: {}", header, helper.status,
                        helper.err.substr(0, helper.err.find('\n')));

  std::string_view source = helper.out;
  std::vector<std::string> paths;
  const std::size_t first_text = compilation.imported_texts.size();
  for (const Record& record : take_records(source)) {
    if (record[0] == "file") {
      paths.push_back(paths.empty() ? header : record.at(1));
      compilation.imported_texts.push_back(read_input(paths.back(), limits::source_bytes));
    } else if (record[0] == "error") {
      const std::size_t file = std::stoul(record.at(1));
      diagnostics::Report report(paths.at(file), compilation.imported_texts.at(first_text + file));
      report.add(Mistake::ImportedHeader, {std::stoi(record.at(2)), 1, std::stoi(record.at(3))},
                 record.at(4));
      compilation.report.include(report, name.span);
    } else if (record[0] == "function") {
      compilation.imports[record.at(1)].overloads.push_back(overload_of(record));
    } else {
      compilation.imports[record.at(1)].why_unusable = record.at(2);
    }
  }
  if (source.empty()) throw Abandoned();
  compilation.unit.imported_source += source;
}

Operand call_import(const Context& at, const Expression& call, ImportedName& imported) {
  if (at.compilation->imports_failed) throw Abandoned();
  if (imported.overloads.empty())
    at.fail(Mistake::Import, call.name.span, call.name.text, imported.why_unusable);
  at.need(Need::Imports, call.span, formatted("the imported function '{}'", call.name.text));
  std::vector<Number> arguments;
  arguments.reserve(call.operands.size());
  for (const Expression& argument : call.operands) arguments.push_back(lower_number(at, argument));

  ImportedOverload& best =
      *std::ranges::min_element(imported.overloads, {}, [&](const ImportedOverload& overload) {
        const std::vector<DataType>& parameters = overload.signature.arguments;
        if (parameters.size() != arguments.size()) return INT64_MAX;
        std::int64_t total = 0;
        for (std::size_t n = 0; n < arguments.size(); ++n)
          total += distance(arguments[n].type, parameters[n].scalar);
        return total;
      });
  expect_arguments(at, call, best.signature.arguments.size());
  std::vector<Value> values = {at.code().boolean(true)};
  for (std::size_t n = 0; n < arguments.size(); ++n)
    values.push_back(
        fit(at, arguments[n], best.signature.arguments[n].scalar, call[n].span, Passage::Conversion).value);

  std::vector<ir::ImportedFunction>& functions = at.compilation->unit.imports;
  if (best.number < 0) {
    best.number = std::int32_t(functions.size());
    functions.push_back(best.function);
  }
  const Scalar result = best.signature.result.scalar.widened();
  return Number{at.code().add({Op::Call, result.computed(), best.number, 0, std::move(values)}), result};
}

}  // namespace gcac::sema
