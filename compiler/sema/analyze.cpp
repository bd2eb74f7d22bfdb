// A whole file: its declarations are resolved, then its code is checked, then it is emitted.

#include "compiler/sema/analyze.hpp"

#include <xxhash.h>

#include <algorithm>

#include "compiler/sema/lower.hpp"

#include "runtime/support/files.hpp"

namespace gcac::sema {
namespace {

// From a line `// golly: B3/S23` of the opening comment, without any grid after the rule.
std::string golly_rule_in(const std::string& summary) {
  const std::string text = "\n" + summary;
  constexpr std::string_view label = "\ngolly:";
  const std::size_t at = text.find(label);
  const std::size_t start = at == text.npos ? at : text.find_first_not_of(" \t", at + label.size());
  return start == text.npos ? "" : text.substr(start, text.find_first_of(": \t\r\n", start) - start);
}

using Kind = Declaration::Kind;

const DataType color_type = {{Scalar::Kind::Unsigned, 24}};

class Analysis {
 public:
  Analysis(const Source& source, const Options& options)
      : report_(source.name, decode_text(source.text, source.name)),
        compilation_{options, report_},
        file_(parse_with_imports(compilation_)),
        code_unit_{CodeUnit::Kind::Constant, true, ir::Builder(compilation_.program())},
        top_{&compilation_, &code_unit_} {
    program().file = source.name;
    program().source = report_.text_of(0);
  }

  ir::Unit whole_program() {
    if (!file_.program) report_.add(Mistake::ProgramHeader, {});
    resolve_declarations();
    check_then_emit([&](bool checking) {
      lower_control(checking);
      lower_observations(checking);
      lower_views(checking);
    });
    program().audit = lower_audit(top_);
    protect_loaded_fields(compilation_.unit);
    mark_stepped_grids();
    return finish(nullptr);
  }

  // The options must give each of them its value.
  void add_constants() {
    for (const auto& definition : compilation_.options.definitions) {
      std::erase_if(file_.declarations, [&](const Declaration& own) {
        return own.kind == Kind::Constant && own.name().text == definition.first;
      });
      file_.declarations.insert(file_.declarations.begin(),
                                {Kind::Constant, {{definition.first}, {}, Expression()}});
    }
  }

  LoneFunction lone_function(const std::string& name, const std::vector<FunctionType>& types) {
    resolve_declarations();
    if (!report_.empty()) report_.raise();
    std::vector<std::string> forms;
    forms.reserve(types.size());
    for (const FunctionType& type : types)
      forms.push_back(formatted("'function {}(x: {}): {}'", name, type.argument, type.result));
    const std::string wanted = joined(forms, " or ");
    const Global* function = find_in(compilation_.functions, name);
    if (!function) report_.abort(Mistake::UnknownFunction, {}, name, "; declare " + wanted);
    const auto& signature = std::get<Signature>(function->meaning);
    const Span span = function->declaration->name().span;
    const auto is_its_type = [&](const FunctionType& type) {
      return signature.arguments[0].name() == type.argument && signature.result.name() == type.result;
    };
    if (signature.arguments.size() != 1 || std::ranges::none_of(types, is_its_type))
      report_.abort(Mistake::TypeMismatch, span, wanted, "other types", "");
    for (const auto& [need, what] : {std::pair(Need::Draws, "random numbers"), {Need::Printing, "'print'"}})
      if (std::ranges::count(signature.needs, need) > 0)
        report_.abort(Mistake::NotAvailable, span, what, "'" + name + "'", "");

    const Declaration single_cell = {.kind = Kind::Grid, .binding = {{name, span}}, .extents = {{.bits = 1}}};
    const GridId grid = new_grid(top_, single_cell);
    set_extents(top_, grid, single_cell);
    VariableId variable;
    check_then_emit([&](bool checking) {
      if (!checking) top_.attempt([&] { variable = lower_alone(*function, grid, span); });
    });
    ir::Unit unit = finish(&variable);
    return {std::move(unit), variable};
  }

 private:
  Program& program() { return compilation_.program(); }

  void each(Kind kind, const std::function<void(const Declaration&)>& work) {
    for (const Declaration& declaration : file_.declarations)
      if (declaration.kind == kind) top_.attempt([&] { work(declaration); });
  }

  void resolve_declarations() {
    declare(top_, file_);
    for (const Declaration& declaration : file_.declarations) {
      Global* global = find_in(declaration.is_routine() ? compilation_.functions : compilation_.values,
                               declaration.name().text);
      if (global && global->declaration == &declaration) top_.attempt([&] { resolve(top_, *global, {}); });
    }
    for (const Kind kind : {Kind::Init, Kind::Step, Kind::Observation, Kind::View}) {
      ByName<std::int32_t> lines;
      each(kind, [&](const Declaration& declaration) {
        const syntax::Name& name = declaration.name();
        const auto [entry, is_new] = lines.try_emplace(name.text, name.span.line);
        if (!is_new)
          top_.fail(Mistake::Duplicate, name.span, name.text, report_.line_from(name.span, entry->second));
      });
    }
    each(Kind::View, [&](const Declaration& view) { declare_view(view); });
  }

  void declare_view(const Declaration& view) {
    if (view.extents.size() != 2)
      top_.fail(Mistake::GridShape, view.name().span, "a view has two extents, its width and its height");
    const GridId pixels = new_grid(top_, view);
    set_extents(top_, pixels, view);
    const Span span = view.name().span;
    pixels_[&view] =
        add_field(top_, pixels, {"color", span}, new_constant(top_, "black", color_type, {}, span));
  }

  void check_then_emit(const std::function<void(bool checking)>& walk) {
    for (const bool checking : {true, false}) {
      CodeUnit setup = top_.new_code_unit(CodeUnit::Kind::Control, checking);
      compilation_.setup = &setup;
      lower_setup(top_.in(setup, Place::Setup), file_);
      walk(checking);
      program().setup = setup.code.finish();
      compilation_.setup = nullptr;
      if (!report_.empty()) report_.raise();
    }
    ensure(compilation_.abandoned == 0, "code is abandoned only for a mistake");
  }

  void lower_control(bool checking) {
    for (const Kind kind : {Kind::Init, Kind::Step})
      each(kind, [&](const Declaration& control) {
        CodeUnit code_unit = top_.new_code_unit(CodeUnit::Kind::Control, checking);
        Context at = top_.in(code_unit, Place::Control);
        at.initialising = kind == Kind::Init;
        compilation_.sites = 0;
        lower_block(at, control.body);
        (kind == Kind::Init ? program().init : program().step) = code_unit.code.finish();
        program().has_step |= kind == Kind::Step;
      });
  }

  static Operand observed(const Context& at, const Declaration& observation, std::vector<Value>& results) {
    const Expression& value = *observation.binding.value;
    const Descent descent(at, value.span, 0);
    Operand operand = lower(at, value);
    const DataType type = data_type_of(at, operand, value.span);
    Observable observable = {observation.name().text, type.scalar.computed()};
    if (type.shape.empty()) {
      results.push_back(std::get<Number>(operand).value);
    } else {
      const Memory copy = new_temporary(at, observable.name, type, value.span);
      write(at, {copy}, operand, value.span, Passage::Conversion);
      operand = copy;
      observable.array = copy.variable;
      observable.length = type.open;
    }
    at.program().observations.push_back(std::move(observable));
    return operand;
  }

  void lower_observations(bool checking) {
    CodeUnit code_unit = top_.new_code_unit(CodeUnit::Kind::Control, checking);
    Scope earlier;
    const Context at = top_.in(code_unit, Place::Observation).in(earlier);
    std::vector<Value> results;
    program().observations.clear();
    each(Kind::Observation, [&](const Declaration& observation) {
      const syntax::Name& name = observation.name();
      if (name.text == "generation")
        at.fail(Mistake::ReservedName, name.span, name.text,
                "an observation, since it is always the first column");
      // Later ones may use it, unless its name already means something.
      const bool is_new = !is_global_name(at, name.text) && !find_local(at, name.text);
      decltype(Local::meaning) value;
      at.attempt([&] { value = observed(at, observation, results); });
      if (is_new) declare_local(at, name, value);
    });
    program().observe = code_unit.code.finish(std::move(results));
  }

  void lower_views(bool checking) {
    program().views.clear();
    each(Kind::View, [&](const Declaration& view) {
      if (!pixels_.contains(&view)) return;
      const FieldId color = pixels_[&view];
      CodeUnit prepare = top_.new_code_unit(CodeUnit::Kind::Control, checking);
      CodeUnit code_unit = top_.in(prepare, Place::View).new_code_unit(CodeUnit::Kind::Rule, checking);
      Context at = top_.in(code_unit, Place::View);
      at.grid = program()[color].grid;
      const Span span = view.name().span;
      code_unit.code.line = span.line;
      write_scalar(at, {.field = color}, std::get<Number>(lower_routine(at, view, color_type)).value);
      program().views.push_back({view.name().text,
                                 add_rule(at, ir::Rule::Kind::Update, at.grid, code_unit.code.finish(), span),
                                 color, prepare.code.finish()});
    });
  }

  VariableId lower_alone(const Global& function, GridId grid, Span span) {
    CodeUnit code_unit = top_.new_code_unit(CodeUnit::Kind::Rule, false);
    const Context at = top_.in(code_unit, Place::Rule);
    const Memory argument =
        new_variable(at, function.declaration->members[0].name.text, Variable::Kind::Control,
                     std::get<Signature>(function.meaning).arguments[0], span);
    const Number result = as_number(at, apply_function(at, function, {read(at, argument)}), span);
    add_rule(at, ir::Rule::Kind::Min, grid, code_unit.code.finish({result.value}), span);
    return argument.variable;
  }

  void mark_stepped_grids() {
    for (const Instruction& call : program().step.instructions)
      if (call.op == Op::Foreach)
        for (const Instruction& write : compilation_.unit[call.rule()].body.instructions)
          if (is_write(write.op)) program().grids[program()[write.field()].grid.index].is_stepped = true;
  }

  void check_options() {
    std::vector<std::string_view> constants;
    each(Kind::Constant, [&](const Declaration& constant) { constants.push_back(constant.name().text); });
    for (const auto& [name, value] : compilation_.options.definitions) {
      if (compilation_.overrides.contains(name)) continue;
      const Global* global = find_in(compilation_.values, name);
      const bool is_parameter = global && global->declaration->kind == Kind::Parameter;
      throw call_error(
          "-D {0}: the program has no constant '{0}'{1}", name,
          is_parameter ? "; it is a parameter, so set it with -p" : diagnostics::suggestion(name, constants));
    }
    if (!compilation_.options.boundaries.empty() && (program().grids.empty() || program().grids[0].is_view))
      throw call_error("--boundary: the program has no grid");
  }

  // Checkpoints hold this, so what goes into it must not change.
  std::string identity() const {
    std::string text = file_.tokens + compilation_.imported_tokens;
    for (const auto& [name, value] : compilation_.overrides) text += formatted("-D {}={}\n", name, value);
    const Program& program = compilation_.unit.program;
    for (int axis = 0; axis < 3 && !program.grids.empty(); ++axis) {
      const Grid& grid = program.grids[0];
      text += formatted("boundary {}\n", int(grid.endless[axis] ? Boundary::Endless : grid.boundaries[axis]));
    }
    for (const std::string& header : compilation_.imported_texts)
      text += formatted("import {}\n{}", header.size(), header);
    const XXH128_hash_t digest = XXH3_128bits(text.data(), text.size());
    return formatted("{:016x}{:016x}", digest.high64, digest.low64);
  }

  ir::Unit finish(VariableId* kept) {
    check_options();
    program().name = file_.program ? file_.program->text : "function";

    program().summary = file_.summary;
    program().golly_rule = golly_rule_in(file_.summary);
    program().identity = identity();
    draw_from_digits(compilation_.unit);
    move_checks_out_of_rules(compilation_);
    if (!report_.empty()) report_.raise();
    drop_unused_variables(compilation_.unit, kept);
    add_view_windows(compilation_.unit);
    ir::verify(compilation_.unit);
    return std::move(compilation_.unit);
  }

  diagnostics::Report report_;
  Compilation compilation_;
  syntax::File file_;
  CodeUnit code_unit_;
  Context top_;
  std::map<const Declaration*, FieldId> pixels_;
};

}  // namespace

ir::Unit analyze(const Source& source, const Options& options) {
  return Analysis(source, options).whole_program();
}

LoneFunction analyze_function(const Source& source, const std::string& name,
                              const std::vector<std::pair<std::string, std::int64_t>>& constants,
                              const std::vector<FunctionType>& types) {
  Options options;
  for (const auto& [constant, value] : constants)
    options.definitions.emplace_back(constant, std::to_string(value));
  Analysis analysis(source, options);
  analysis.add_constants();
  return analysis.lone_function(name, types);
}

}  // namespace gcac::sema
