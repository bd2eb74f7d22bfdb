#include "runtime/recording/history_schema.hpp"

#include <set>

#include "runtime/simulation/fields.hpp"

namespace gcac::run {
namespace {

using Planned = io::NetcdfSchema::Variable;

// ParaView reads no unsigned or 64-bit integers, and takes every byte as unsigned. So a wide field is
// stored in 32 bits, until a value needs more. NetCDF has no f16.
io::Element stored_element(const ScalarType& type) {
  if (is_real(type.computed())) return element_for(ScalarType::of(type.computed()));
  if (type.lowest() >= 0 && type.highest() <= INT8_MAX) return io::Element::I8;
  return type.highest() <= INT16_MAX ? io::Element::I16 : io::Element::I32;
}

class SchemaMaker {
 public:
  SchemaMaker(const Program& program, const State& state) : program_(program), state_(state) {}

  Planned field(FieldId id) {
    const Field& field = program_[id];
    const Grid& grid = program_[field.grid];
    const Coordinates extents = state_.extents(grid);
    Planned planned = {.element = stored_element(field.type)};
    for (int axis = grid.rank; axis-- > 0;) {
      planned.dimensions.push_back(dimension(grid, axis, extents[axis]));
      planned.shape.push_back(extents[axis]);
    }
    describe(planned, "field", short_name(program_, id), field.type, field.shape);
    return planned;
  }

  Planned observation(const Observable& observable) {
    const ScalarType type = observed_type(observable);
    Planned planned = {.element = element_for(type)};
    describe(planned, "observe", observable.name, type, shape_of(program_, state_, observable));
    return planned;
  }

  Planned parameter(VariableId id) {
    const Variable& variable = program_[id];
    const Type computed = variable.type.computed();
    const ScalarType stored = ScalarType::of(computed);
    Planned planned = {.element = computed == Type::Bool ? io::Element::I8 : element_for(stored)};
    describe(planned, "parameter", variable.name, variable.type, state_.shape(program_, id));
    planned.constant = stored.store_all(std::span(state_[id]).first(element_count(planned.shape)));
    return planned;
  }

 private:
  // Variables and dimensions share their names, or xarray would take one for the other's coordinates.
  std::string new_name(std::string name, const std::string& longer) {
    if (names_.contains(name)) name = longer;
    while (!names_.insert(name).second) name += '_';
    return name;
  }

  // Grids share a dimension where they have the same length.
  std::string dimension(const Grid& grid, int axis, std::int64_t length) {
    std::string& name = dimensions_[{axis, length}];
    if (name.empty()) name = new_name({"xyz"[axis]}, formatted("{}_{}", grid.name, "xyz"[axis]));
    return name;
  }

  void describe(Planned& planned, const std::string& kind, const std::string& name, const ScalarType& type,
                const io::Shape& shape) {
    planned.name = new_name(name, formatted("{}.{}", kind, name));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string own = formatted("{}_{}", planned.name, axis);
      planned.dimensions.push_back(new_name(own, own));
      planned.shape.push_back(shape[axis]);
    }
    planned.attributes["kind"] = kind;
    // By this xarray knows its own booleans.
    if (type.computed() == Type::Bool) planned.attributes["dtype"] = "bool";
    planned.states = type.states;
  }

  const Program& program_;
  const State& state_;
  std::set<std::string> names_ = {"generation"};
  std::map<std::pair<int, std::int64_t>, std::string> dimensions_;
};

}  // namespace

io::NetcdfSchema history_schema(const Program& program, const State& state,
                                const std::vector<FieldId>& fields) {
  io::NetcdfSchema schema = {{{"source", "gcac " GCAC_VERSION},
                              {"program", program.name},
                              {"program_file", program.file},
                              {"program_text", program.source},
                              {"identity", program.identity}},
                             state.seed};
  SchemaMaker maker(program, state);
  for (const FieldId field : fields) schema.variables.push_back(maker.field(field));
  for (const Observable& observable : program.observations)
    schema.variables.push_back(maker.observation(observable));
  for (VariableId id{0}; id.index < std::ssize(program.variables); ++id.index)
    if (program[id].kind == Variable::Kind::Parameter) schema.variables.push_back(maker.parameter(id));
  return schema;
}

ScalarType observed_type(const Observable& observable) {
  return ScalarType::of(is_real(observable.type) ? observable.type : Type::Int);
}

}  // namespace gcac::run
