#include "tools/viewer/description.hpp"

#include "compiler/driver/shipped_rules.hpp"
#include "runtime/render/cell_shader.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/painting.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "tools/viewer/saves.hpp"

namespace gcac::viewer {
namespace {

constexpr int scale_stops = 17;
constexpr std::size_t most_elements = 256;

std::string css_color(io::Color color) { return formatted("#{:06x}", color); }

Json type_description(const ScalarType& type) {
  if (type.kind == ScalarType::Kind::Bool)
    return {{"kind", "truth"}, {"choices", Json::array({"false", "true"})}};
  if (type.kind == ScalarType::Kind::Enum) return {{"kind", "state"}, {"choices", type.states}};
  return {{"kind", is_real(type.computed()) ? "real" : "whole"}, {"choices", Json::array()}};
}

Json parameter_description(const Session& session, VariableId id) {
  constexpr const char* effects[] = {"live", "start", "size"};
  const Variable& parameter = session.simulation().program()[id];
  const Bits value = session.simulation().state()[id][0];
  const Control& control = session.controls.at(parameter.name);
  const auto pending = session.pending.find(parameter.name);
  return {{"name", parameter.name},
          {"label", control.label},
          {"type", type_description(parameter.type)},
          {"value", pending == session.pending.end() ? typed_text(parameter.type, value) : pending->second},
          {"pending", pending != session.pending.end()},
          {"range", {control.range->low, control.range->high}},
          {"effect", effects[int(control.effect)]}};
}

Json subject_description(Simulation& simulation, const run::Subject& subject) {
  const Program& program = simulation.program();
  const Field& field = program[subject.field];
  const Grid& grid = program[field.grid];
  const bool follows = can_follow(program, simulation.state(), subject);
  // A view of the cells themselves lies as they do.
  const Grid& first = program.grids[0];
  const Coordinates extents = extents_of(program, simulation.state(), subject);
  const bool is_like_first = !first.is_view && simulation.state().extents(first) == extents;
  Json legend = Json::array();
  if (coloring_of(program, subject) == run::Coloring::Palette)
    for (Bits state = 0; state <= field.type.highest(); ++state)
      legend.push_back(
          {{"name", typed_text(field.type, state)}, {"color", css_color(run::state_color(state))}});
  return {{"name", subject.view != nullptr ? subject.view->name : run::full_name(program, subject.field)},
          {"title", subject.view != nullptr ? subject.view->name : run::short_name(program, subject.field)},
          {"isView", subject.view != nullptr},
          {"rank", grid.rank},
          {"extents", extents},
          {"hexagonal", subject.view != nullptr ? is_like_first && first.hexagonal : grid.hexagonal},
          {"endless", follows ? first.endless : std::array<bool, 3>()},
          {"legend", legend}};
}

// Whether the step leaves it alone, as it does a wall.
bool is_scenery(const ir::Unit& unit, const std::string& full_name) {
  const auto writes = [&](const Instruction& one) {
    return is_write(one.op) && run::full_name(unit.program, one.field()) == full_name;
  };
  return std::ranges::none_of(unit.program.step.instructions, [&](const Instruction& call) {
    return writes(call) ||
           (call.op == Op::Foreach && std::ranges::any_of(unit[call.rule()].body.instructions, writes));
  });
}

Json field_description(const Session& session, FieldId id) {
  Simulation& simulation = session.simulation();
  const Program& program = simulation.program();
  const Field& field = program[id];
  Json description = subject_description(simulation, {nullptr, id});
  description["type"] = type_description(field.type);
  description["length"] = field.length();
  description["initial"] = typed_text(field.type, simulation.state()[field.initial][0]);
  description["isScenery"] = is_scenery(session.started().program.impl().unit, run::full_name(program, id));
  description["fitsPattern"] = !failure_of([&] { run::check_pattern_output(program, id, "pattern.rle"); });
  return description;
}

}  // namespace

Json gallery_description() {
  Json rules = Json::array();
  for (const EmbeddedFile& file : shipped_rule_files())
    rules.push_back({{"name", shipped_name(file)}, {"summary", shipped_summary(file)}});
  return rules;
}

Json run_description(const Session& session) {
  Json all = {{"hasGallery", session.options.has_gallery}, {"run", nullptr}};
  if (session.handle() == nullptr) return all;
  Simulation& simulation = session.simulation();
  const Program& program = simulation.program();
  const EngineReport engine = simulation.engine().report();
  const run::PictureOptions& pictures = session.options.pictures;
  Json parameters = Json::array(), views = Json::array(), fields = Json::array(), scale = Json::array();
  for (const VariableId id : run::settable_parameters(program))
    parameters.push_back(parameter_description(session, id));
  for (const View& view : program.views)
    views.push_back(subject_description(simulation, {&view, view.color}));
  for (const FieldId id : state_fields(program)) fields.push_back(field_description(session, id));
  for (int n = 0; n < scale_stops; ++n) scale.push_back(css_color(run::scale_color(n / (scale_stops - 1.0))));
  std::int64_t cells = 0;
  for (const Grid& grid : program.grids)
    cells += grid.is_stepped && !grid.is_hidden() && !program.plane
                 ? run::cell_count(simulation.state(), grid)
                 : 0;
  all["run"] = {{"edition", session.edition},
                {"programs", session.programs},
                {"name", program.name},
                {"file", program.file},
                {"savedName", saved_rule_name(session)},
                {"isEdited", session.is_edited},
                {"summary", plain_summary(program.summary)},
                {"seed", std::to_string(simulation.state().seed)},
                {"backend", engine.backend},
                {"device", engine.device},
                {"cells", cells},
                {"parameters", parameters},
                {"views", views},
                {"fields", fields},
                {"scale", scale},
                {"widestBrush", run::Stroke::widest},
                {"longestStroke", run::Stroke::longest},
                {"zoom", pictures.zoom ? Json(*pictures.zoom) : Json()},
                {"slice", pictures.slice ? Json(*pictures.slice) : Json()},
                {"range", pictures.range ? Json{pictures.range->low, pictures.range->high} : Json()}};
  return all;
}

Json cell_description(Simulation& simulation, GridId grid, const Coordinates& cell) {
  const Program& program = simulation.program();
  Json values = Json::array();
  if (!simulation.has_cell(grid, cell)) return values;
  for (const FieldId id : program[grid].fields) {
    const ScalarType& type = program[id].type;
    std::vector<std::string> texts;
    for (const Bits element : type.load_all(simulation.read_cell(id, cell)))
      if (texts.size() < most_elements) texts.push_back(typed_text(type, element));
    values.push_back(
        {{"name", run::full_name(program, id)}, {"title", program[id].name}, {"elements", texts}});
  }
  return values;
}

}  // namespace gcac::viewer
