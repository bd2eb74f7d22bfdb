#include "runtime/simulation/parameters.hpp"

#include <algorithm>

#include "runtime/core/value_parsing.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

VariableId find_parameter(const Program& program, const std::string& name) {
  std::vector<std::string> names;
  for (const VariableId id : settable_parameters(program)) {
    if (program[id].name == name) return id;
    names.push_back(program[id].name);
  }
  if (find_array_parameter(program, name))
    throw call_error("parameter '{0}' is an array, so give it a file, as in -i {0}=FILE", name);
  throw call_error("{} has no scalar parameter '{}'; it has {}{}", program.name, name,
                   names.empty() ? "none" : joined(names, ", "),
                   program.has_step ? ". A constant is set with -D, not -p" : "");
}

std::optional<State> default_state(const Program& program) {
  try {
    return configure(program, {}, 0);
  } catch (const Error&) {
    return std::nullopt;  // The program requires some parameter to be set.
  }
}

}  // namespace

bool is_settable(const Variable& variable) {
  return variable.kind == Variable::Kind::Parameter && variable.shape.empty();
}

std::vector<VariableId> settable_parameters(const Program& program) {
  std::vector<VariableId> ids;
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index)
    if (is_settable(program[id])) ids.push_back(id);
  return ids;
}

Settings parse_settings(const Program& program, const std::vector<Assignment>& assignments) {
  Settings settings;
  for (const auto& [name, text] : assignments) {
    const VariableId id = find_parameter(program, name);
    const std::optional<Bits> value = parse_value(program[id].type, text);
    if (!value)
      throw call_error("parameter '{}' takes {}, not '{}'", name, accepted_values(program[id].type), text);
    std::erase_if(settings, [id](const auto& earlier) { return earlier.first == id; });
    settings.emplace_back(id, *value);
  }
  return settings;
}

bool is_set(const Settings& settings, VariableId parameter) {
  return std::ranges::count(settings, parameter, &Settings::value_type::first) > 0;
}

std::string program_help(const Program& program) {
  const std::optional<State> defaults = default_state(program);
  std::string text = "Parameters (-p NAME=VALUE):\n";
  for (const VariableId id : settable_parameters(program))
    text += formatted("  {:<30}{}{}\n", program[id].name, program[id].type.name(),
                      defaults ? ", default " + typed_text(program[id].type, (*defaults)[id][0]) : "");
  for (const VariableId id : array_parameters(program))
    text += formatted("  {:<30}{} array, from --input\n", program[id].name, program[id].type.name());
  text += "\nFields and views (--input, --output):\n";
  for (const FieldId id : state_fields(program))
    text += formatted("  {:<30}{}\n", full_name(program, id), program[id].type.name());
  for (const View& view : program.views) text += formatted("  {:<30}view\n", view.name);
  return text;
}

}  // namespace gcac::run
