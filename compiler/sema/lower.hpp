#pragma once

// The parts of the walk, by file. They call each other as the grammar's rules do.

#include <initializer_list>

#include "compiler/sema/context.hpp"

namespace gcac::sema {

// conversions.cpp

// Only a store that wraps is reported by --check.
enum class Passage : std::uint8_t { Conversion, Store };

// Until draw_from_digits has run, the target of a Convert may say why it is there.
enum class Conversion : std::uint8_t { Cast, ForComparison };

std::string describe(const Context& at, const Operand& operand);
[[noreturn]] void mismatch(const Context& at, Span span, std::string_view expected, const Operand& found);
Number as_number(const Context& at, const Operand& operand, Span span);
// An integer or a real, which a bool becomes.
Number as_arithmetic(const Context& at, const Number& number, Span span);
Value as_integer(const Context& at, const Number& number, Span span);
Number lower_number(const Context& at, const Expression& expression);
Number lower_arithmetic(const Context& at, const Expression& expression);
Value lower_integer(const Context& at, const Expression& expression);
Value lower_condition(const Context& at, const Expression& expression);
// The type in which two values meet. `span` is the second's.
Scalar common_type(const Context& at, const Scalar& a, const Scalar& b, Span span);
Value convert(const Context& at, const Number& number, const Scalar& type);
Value convert(const Context& at, const Number& number, const Scalar& type, Conversion role);
// Converts and wraps, as a store would.
Number fit(const Context& at, const Number& number, const Scalar& type, Span span, Passage passage);
Operand fit(const Context& at, const Operand& operand, const DataType& type, Span span, Passage passage);

// memory.cpp

// What an assignment writes. With `link` it is a write through a link.
struct Destination {
  Memory memory;
  std::optional<Combine> link;
};

void check_size(const Context& at, const DataType& type, bool in_every_cell, Span span);
Memory new_variable(const Context& at, std::string_view name, Variable::Kind kind, const DataType& type,
                    Span span);
Memory new_temporary(const Context& at, std::string_view name, const DataType& type, Span span);
Memory new_constant(const Context& at, std::string_view name, const DataType& type, std::vector<Bits> values,
                    Span span);
Memory new_flag(const Context& at, std::string_view name, Span span);
// Of the first axis, and of all.
Value length_of(const Context& at, const DataType& array);
Value elements_of(const Context& at, const DataType& array);
// With one axis.
Memory flattened(Memory array);
void for_each_element(const Context& at, const DataType& array, const std::function<void(Value)>& body);
// Fails unless two arrays have one shape. That of open ones is checked when the code runs.
void expect_shape(const Context& at, const DataType& wanted, const Operand& operand, Span span);
// The same array, or a copy if it might change.
Operand kept(const Context& at, std::string_view name, const Operand& operand, Span span);
// `index` must be in range.
Memory element_of(const Context& at, Memory array, Value index);
// Clamped to the length, unless it is sure to be out of range, which is a mistake.
Value as_index(const Context& at, const Number& number, const Expression& index, std::int64_t length);
Value lower_index(const Context& at, const Expression& index, std::int64_t length);
// A Number for a scalar; an array stays where it is.
Operand read(const Context& at, const Memory& memory);
Value read_scalar(const Context& at, const Memory& memory);
void write_scalar(const Context& at, const Memory& memory, Value value);
void write(const Context& at, const Destination& to, const Operand& operand, Span span, Passage passage);
void write_zeros(const Context& at, const Memory& memory);
Form form_of(const Context& at, const Operand& operand, Span span);
Form common_form(const Context& at, const Form& a, const Operand& b, Span span);
Slot new_slot(const Context& at, std::string_view name, const Form& form, Span span);
void put(const Context& at, const Slot& slot, const Operand& operand, Span span, Passage passage);
Operand get(const Context& at, const Slot& slot);

// arrays.cpp

// Applies `scalar` to numbers, or to each element of those that are arrays.
Operand elementwise(const Context& at, const std::vector<Operand>& operands, const std::vector<Span>& spans,
                    const std::function<Number(const std::vector<Number>&)>& scalar);
Operand lower_array(const Context& at, const Expression& array);
// An array of as many integers as the domain has terms. It is open if that depends on parameters.
DataType length_of_domain(const Context& at, const Expression& domain, const Operand& lowered);
// Whether the expression is the name of an open array.
bool names_open_array(const Context& at, const Expression& expression);
// An index beyond its ends is an error.
Value index_into_open(const Context& at, const Memory& array, const Expression& indexing);

// names.cpp

bool is_builtin_constant(std::string_view name);
const Local* find_local(const Context& at, std::string_view name);
std::optional<FieldId> find_own_field(const Context& at, std::string_view name);
// 0 for "x" with the prefix "", and 2 for "dz" with "d".
std::optional<int> axis_named(std::string_view name, std::string_view prefix = "");
// The axis of the rule or the view that the name stands for, if any.
std::optional<int> own_axis(const Context& at, std::string_view name);
Local& declare_local(const Context& at, const syntax::Name& name, decltype(Local::meaning) meaning);
Operand lower_name(const Context& at, const syntax::Name& name);
// Of a local that is no `var`. A field stays unread.
Operand operand_of(const Context& at, const syntax::Name& name);
// `E.a`, if that is what the member expression is.
std::optional<Number> lower_qualified_state(const Context& at, const Expression& member);
std::optional<Scalar> find_type(const Context& at, std::string_view name);
// An open one has only its most as its first length; its variable is the caller's to make.
DataType lower_type(const Context& at, const syntax::TypeName& type, bool may_be_open = false);
// Whether the name means something outside all blocks.
bool is_global_name(const Context& at, std::string_view name);

// expressions.cpp

Operand lower(const Context& at, const Expression& expression);
Value compare(const Context& at, std::string_view comparison, const Number& a, const Number& b, Span span);
Operand combine(const Context& at, std::string_view operation, const Operand& a, Span a_span,
                const Operand& b, Span b_span);

// powers.cpp

Operand lower_power(const Context& at, const Expression& power);

// cells.cpp

Cell own_cell(const Context& at);
Cell cell_beside(const Context& at, const Cell& cell, const Offset& offset, Span span);
Value extent_of(const Context& at, GridId grid, int axis);
Value is_inside(const Context& at, const Cell& cell);
Value cell_number(const Context& at, const Cell& cell);
Value cell_count(const Context& at, GridId grid);
FieldId field_named(const Context& at, GridId grid, const syntax::Name& name);
Memory field_of(const Context& at, const Cell& cell, FieldId field);
Offset offset_at(const Context& at, const Neighborhood& neighborhood, Value index);
Offset lower_offset(const Context& at, const Expression& list, std::size_t first);
Memory index_array(const Context& at, const Memory& array, const Expression& indexing);
Operand lower_indexing(const Context& at, const Expression& indexing);
Operand lower_member(const Context& at, const Expression& member);
// The scalar field, or element of one, that the expression reads.
Memory locate_field(const Context& at, const Expression& expression);

// neighborhoods.cpp

Neighborhood builtin_neighborhood(const Context& at, const syntax::Name& name, std::int64_t radius);
Neighborhood listed_neighborhood(const Context& at, const syntax::Binding& binding);
// Whether it is `moore`, `disk(r)` or the like, by its name alone.
bool names_neighborhood(const Context& at, const Expression& expression);

// loops.cpp

// Emits `body` in a loop over a domain, with `variable` bound. Where that takes several loops, each of the
// `exits` flags leaves them all. `domain` is what `over` was lowered to.
void iterate(const Context& at, const syntax::Name& variable, const Expression& over, const Operand& domain,
             const std::vector<Memory>& exits, const std::function<void(const Context&)>& body);
void exit_if(const Context& at, Value condition);
RuleId add_rule(const Context& at, ir::Rule::Kind kind, GridId grid, Code body, Span span);
// Makes a rule in which `variable` is each cell of a grid. `body` gives its results.
RuleId rule_over(const Context& at, const syntax::Name& variable, GridId grid, ir::Rule::Kind kind, Span span,
                 const std::function<std::vector<Value>(const Context&, const Cell&)>& body);

// folds.cpp

Operand lower_fold(const Context& at, const Expression& fold);
// `sum(a)` and the like, of an array.
Operand fold_elements(const Context& at, const Expression& call);

// shared_folds.cpp

constexpr std::int32_t no_failure = -1;  // In a variable of Compilation::deferred_checks.

// Null unless a local of a rule is the same in all cells. Ask before it is declared.
const Origin* origin_of_local(const Context& at, const Statement& statement);
const Origin* origin_of_counter(const Context& at, const syntax::Name& name, const Expression& domain,
                                std::int64_t trips, Value counter, Value first);
// The result of a rule's fold over a grid, if the control code can work it out for all cells.
std::optional<Operand> share_fold(const Context& at, const Expression& fold);

// calls.cpp, routines.cpp and builtins.cpp

Operand lower_call(const Context& at, const Expression& call);
void lower_invocation(const Context& at, const Statement& invocation);
void expect_arguments(const Context& at, const Expression& call, std::size_t count);
// Lowers the body of a function or a view, and gives what it returns.
Operand lower_routine(const Context& at, const Declaration& declaration, const DataType& result);
Operand apply_function(const Context& at, const Global& function, std::vector<Operand> arguments);
void apply_procedure(const Context& at, const Global& procedure, std::vector<Operand> arguments);
Signature check_routine(const Context& at, const Global& routine);
// A new stream of random numbers, at the next site.
Value new_stream(const Context& at);

struct Builtin {
  std::string_view name;
  Operand (*lower)(const Context& at, const Expression& call, const Builtin& builtin);
  int arguments;  // Or -1, if it counts them itself.
  Op op = Op::Constant;
  std::optional<Need> need;
};
const std::vector<Builtin>& builtins();
const Builtin* find_builtin(std::string_view name);

// statements.cpp and assignments.cpp

void lower_statement(const Context& at, const Statement& statement);
void lower_block(const Context& at, const syntax::Block& block);
// Whether the block has such a statement, at any depth. A `break` counts only outside inner loops.
bool contains(const syntax::Block& block, Statement::Kind kind);
void lower_assignment(const Context& at, const Statement& assignment);

// reports.cpp

// Ends the run unless the condition holds.
void require(const Context& at, Value condition, Requirement requirement);
void lower_assert(const Context& at, const Statement& statement);
void lower_print(const Context& at, const Statement& statement);

// constants.cpp

// By the language's rules, whatever an optimiser might prove.
bool is_constant(const Context& at, const Expression& expression);
DataType data_type_of(const Context& at, const Operand& operand, Span span);
// A Constant variable that holds the value, in `type` if one is given.
Memory evaluate(const Context& at, const Expression& expression, const std::optional<DataType>& type = {},
                std::string_view name = "table");
std::int64_t evaluate_integer(const Context& at, const Expression& expression);
// Of an expression that has been lowered without a mistake, to an integer.
std::optional<Certainty> certainty_of(const Context& at, const Expression& expression);
// How many terms a domain has, which must be known at compile time.
std::int64_t constant_count(const Context& at, const Expression& domain, const Operand& lowered);

// declarations.cpp

std::optional<DataType> declared_type(const Context& at, const syntax::Binding& binding);
void declare(const Context& at, const syntax::File& file);
// Gives it its meaning, if it has none yet. `span` is the use that asks for it.
const Global& resolve(const Context& at, Global& global, Span span);
GridId new_grid(const Context& at, const Declaration& declaration);
void set_extents(const Context& at, GridId grid, const Declaration& declaration);
FieldId add_field(const Context& at, GridId grid, const syntax::Name& name, const Memory& initial);

// setup.cpp

// Emits the initialisers and the requirements.
void lower_setup(const Context& at, const syntax::File& file);

// rule_files.cpp

// Parses the main file, and puts the declarations of the .rule files that it imports in their places.
syntax::File parse_with_imports(Compilation& compilation);
// Where an import leads.
std::string beside_its_file(const diagnostics::Report& report, const syntax::Name& path);

// imports.cpp

void import_header(const Context& at, const Declaration& import);
Operand call_import(const Context& at, const Expression& call, ImportedName& imported);

// audit.cpp, checks.cpp, draws.cpp and loaded_fields.cpp, for when all else has been emitted

Code lower_audit(const Context& top);
void draw_from_digits(ir::Unit& unit);
void move_checks_out_of_rules(Compilation& compilation);
void protect_loaded_fields(ir::Unit& unit);

// view_windows.cpp

void add_view_windows(ir::Unit& unit);

// compact.cpp

// Drops the variables that only checking and constant evaluation used. `kept` follows its variable.
void drop_unused_variables(ir::Unit& unit, VariableId* kept);

}  // namespace gcac::sema
