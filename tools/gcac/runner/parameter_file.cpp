#include "tools/gcac/runner/parameter_file.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "runtime/core/value_parsing.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/memory_array.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace gcac::run {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_json_bytes = 64 << 20;
constexpr int most_json_depth = 16;

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

class ParameterFile {
 public:
  ParameterFile(const Program& program, const std::string& path)
      : program_(program), path_(path), text_(read_text(path, most_json_bytes)) {}

  Setup read() const {
    const Json object = parse();
    if (!object.is_object())
      throw input_error(path_, "expected an object of parameters, like {{\"temperature\": 2.5}}");
    Setup setup;
    std::set<VariableId> seen;
    for (const auto& [name, value] : object.items()) {
      const std::string place = place_of(name);
      const VariableId id = parameter_in_file(program_, name, place);
      const Variable& parameter = program_[id];
      if (!seen.insert(id).second) throw input_error(place, "'{}' is given twice", parameter.name);
      if (parameter.shape.empty())
        setup.parameters.emplace_back(parameter.name, value_in_file(parameter, text_of(value), place));
      else if (value.is_string())
        setup.inputs.push_back(
            {parameter.name, std::filesystem::path(path_).parent_path() / value.get<std::string>()});
      else
        setup.inputs.push_back(
            {parameter.name, path_, nullptr,
             [array = array_of(parameter, value, place), place] { return reader_of(array, place); }});
    }
    return setup;
  }

 private:
  std::string place_at(std::size_t offset) const {
    return formatted("{}:{}", path_, 1 + std::ranges::count(std::string_view(text_).substr(0, offset), '\n'));
  }

  // The parser keeps no places, so this is where the name first stands.
  std::string place_of(const std::string& name) const {
    const std::size_t offset = text_.find(Json(name).dump());
    return offset == text_.npos ? path_ : place_at(offset);
  }

  Json parse() const {
    std::set<std::string> names;
    const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
      if (depth > most_json_depth)
        throw input_error(path_, "it is nested more than {} deep", most_json_depth);
      if (event == Json::parse_event_t::key && depth == 1 && !names.insert(text_of(parsed)).second)
        throw input_error(place_of(text_of(parsed)), "'{}' is given twice", text_of(parsed));
      return true;
    };
    try {
      return Json::parse(text_, watch, true, true);
    } catch (const Json::parse_error& error) {
      const std::string_view reason = error.what();
      throw input_error(place_at(error.byte - 1), "this is not JSON: {}",
                        reason.substr(reason.find(": ") + 2));
    } catch (const Json::out_of_range&) {
      throw input_error(path_, "a number is beyond the range of reals");
    }
  }

  static MemoryArray array_of(const Variable& parameter, const Json& lists, const std::string& place) {
    io::Shape shape;
    std::vector<const Json*> level = {&lists};
    while (!level.empty() && level[0]->is_array()) {
      shape.push_back(std::ssize(*level[0]));
      for (const Json* list : std::exchange(level, {})) {
        if (!list->is_array() || std::ssize(*list) != shape.back())
          throw input_error(place, "the rows of '{}' differ in length", parameter.name);
        for (const Json& element : *list) level.push_back(&element);
      }
    }
    MemoryArray array = host_array({element_for(parameter.type), shape});
    for (std::int64_t n = 0; n < std::ssize(level); ++n) {
      const std::optional<Bits> value = parse_value(parameter.type, text_of(*level[n]));
      if (!value)
        throw input_error(place, "'{}' takes {}, but has {} at {}", parameter.name,
                          accepted_values(parameter.type), level[n]->dump().substr(0, 40),
                          io::index_text(shape, n));
      parameter.type.store(array.data + n * parameter.type.bytes(), *value);
    }
    return array;
  }

  const Program& program_;
  const std::string& path_;
  std::string text_;
};

}  // namespace

Setup read_parameter_file(const Program& program, const std::string& path) {
  return ParameterFile(program, path).read();
}

VariableId parameter_in_file(const Program& program, const std::string& name, const std::string& place) {
  std::vector<std::string> names;
  std::vector<VariableId> alike;
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index) {
    if (program[id].kind != Variable::Kind::Parameter) continue;
    if (program[id].name == name) return id;
    names.push_back(program[id].name);
    if (lower_case(names.back()) == lower_case(name)) alike.push_back(id);
  }
  if (alike.size() == 1) return alike[0];
  throw input_error(place, "{} has no parameter {}; it has {}", program.name, in_quotes(name.substr(0, 80)),
                    names.empty() ? "none" : joined(names, ", "));
}

std::string value_in_file(const Variable& parameter, const std::string& text, const std::string& place) {
  if (parse_value(parameter.type, text)) return text;
  const auto is_meant = [&](const std::string& state) { return lower_case(state) == lower_case(text); };
  if (std::ranges::count_if(parameter.type.states, is_meant) == 1)
    return *std::ranges::find_if(parameter.type.states, is_meant);
  throw input_error(place, "parameter '{}' takes {}, not {}", parameter.name, accepted_values(parameter.type),
                    in_quotes(text.substr(0, 80)));
}

}  // namespace gcac::run
