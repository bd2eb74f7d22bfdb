#pragma once

// One walk over the tree serves twice. The first time it checks: it finds every mistake, enters no function
// that is called, notes the types that code will need ahead of time, and its code is thrown away. The second
// time it emits, with functions inlined, and only a limit can stop it.

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "compiler/diagnostics/limits.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/sema/analyze.hpp"
#include "compiler/sema/operand.hpp"
#include "compiler/syntax/tree.hpp"
#include "runtime/core/machine.hpp"

namespace gcac::sema {

using diagnostics::Mistake;
using diagnostics::Span;
using syntax::Declaration;
using syntax::Expression;
using syntax::Statement;

template <class T>
using ByName = std::unordered_map<std::string_view, T>;

template <class Map, class Key>
auto* find_in(Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

// Thrown to give up a statement or a declaration. Its mistake has been reported, here or at its cause.
struct Abandoned {};

// What code may need beyond constants. Anything may have Checks: an `assert`, or a read of an open array.
enum class Need : std::uint8_t { Parameters, RunState, Draws, Imports, Printing, Checks };

// What an argument is.
enum class Role : std::uint8_t { Data, Cell, Field, Grid };

// Of a function or a procedure. One with a role other than Data is generic: it has an instance for each set
// of grids and types that it is called with, and only those are checked.
struct Signature {
  std::vector<DataType> arguments;
  DataType result;
  std::vector<Need> needs;
  std::vector<Role> roles;

  bool is_generic() const { return std::ranges::count(roles, Role::Data) != std::ssize(roles); }
};

// A declaration with a name. It is resolved when it is first needed, so their order does not matter.
struct Global {
  enum class Progress : std::uint8_t { Waiting, Resolving, Done, Broken };

  const Declaration* declaration = nullptr;
  Progress progress = Progress::Waiting;
  std::variant<Memory, Neighborhood, GridId, Signature> meaning;
  std::vector<Operand> examples;  // Of an instance: the arguments of its first call.
};

// Checking keeps its findings by expression, so each instance has its own copy of the tree.
struct Instance {
  Declaration declaration;
  Global global;
};

// Something that `setup` sets.
struct Initialiser {
  Memory memory;
  const Expression* value = nullptr;  // A parameter may have none.
  bool is_length = false;             // Of an open array.
};

struct ImportedOverload {
  ir::ImportedFunction function;
  Signature signature;
  std::int32_t number = -1;  // In Unit::imports, once it is called.
};

struct ImportedName {
  std::vector<ImportedOverload> overloads;
  std::string why_unusable;  // Where there are none.
};

struct CodeUnit;

// What checking found of a fold.
struct FoldTypes {
  DataType term;
  std::optional<DataType> bins;  // Of a keyed one: an array of as many integers.
};

struct Compilation {
  const Options& options;
  diagnostics::Report& report;
  ir::Unit unit;

  ByName<Global> values;
  ByName<Global> functions;
  ByName<Enumeration> enumerations;
  ByName<std::vector<const Enumeration*>> states;
  std::map<std::string, ImportedName> imports;
  std::vector<std::string> imported_texts;  // Of headers.
  std::string imported_tokens;              // Of .rule files.
  bool imports_failed = false;
  std::deque<ByName<FieldId>> fields;  // By grid.
  std::deque<DataType> field_types;
  std::vector<Global*> resolving;
  std::vector<Initialiser> initialisers;  // Each after those that it reads.

  // What checking found.
  std::unordered_map<const Expression*, Form> forms;
  std::unordered_map<const Expression*, Memory> constants;
  std::unordered_map<const Expression*, DataType> sizes;    // Of calls of `size`.
  std::unordered_map<const Expression*, DataType> lengths;  // Of ranges that give an open array its length.
  std::unordered_map<const Expression*, FoldTypes> folds;
  std::unordered_map<const Expression*, Expression> rewritten;  // What an expression is short for.
  std::map<std::pair<const Global*, std::string>, Instance> instances;
  std::map<Type, Memory> powers_of_ten;
  std::vector<Span> prints;  // By message.
  // By requirement: the variable that takes its number in place of a failure, or none if it is dropped.
  std::map<std::int32_t, VariableId> deferred_checks;
  std::map<std::string, Neighborhood> neighborhoods;
  std::map<std::string, Bits> overrides;

  CodeUnit* setup = nullptr;  // It stays open while the other code is emitted.
  State evaluation;           // Of constants.
  std::int64_t fuel = options.constant_steps;
  std::int64_t elements = 0;
  std::int64_t inlined_terms = 0;
  std::int64_t depth = 0;
  std::int64_t sites = 0;
  std::int64_t abandoned = 0;

  Program& program() { return unit.program; }
};

// How a local of a rule comes about, where that is the same in all cells.
struct Origin {
  std::size_t number = 0;  // In the order of declaration.
  const syntax::Name* name = nullptr;
  std::vector<const Origin*> needs;
  // Of a `let` or a `var`:
  const Statement* statement = nullptr;
  const syntax::Block* block = nullptr;  // That might assign it.
  // Of the variable of a loop:
  const Expression* domain = nullptr;
  std::int64_t trips = 1;
  Value counter, first;
};

// One Code in the making.
struct CodeUnit {
  enum class Kind : std::uint8_t { Constant, Control, Rule };

  Kind kind;
  bool checking;
  ir::Builder code;
  CodeUnit* outer = nullptr;                         // The control code around a rule.
  std::map<Value, VariableId> captures;              // Values of `outer` that the rule reads.
  std::map<FieldId, std::string> link_writers;       // The operator that writes each field through links.
  std::deque<Origin> origins;                        // Of a rule.
  std::map<const Expression*, Memory> shared_folds;  // The results that control code keeps for its rules.
};

// The values that an integer is sure to take, both ends included, wherever Context::branches is as here.
struct Certainty {
  std::int64_t low = 0, high = 0;
  int branches = 0;
};

struct Local {
  std::variant<std::monostate, Operand, Slot> meaning;  // Nothing, if its declaration had a mistake.
  CodeUnit* code_unit = nullptr;
  std::int32_t line = 0;
  const Origin* origin = nullptr;
  std::optional<Certainty> certainty;
  const Expression* integer_start = nullptr;  // Of a `var` that is an integer only because this is.
};

struct Scope {
  const Scope* outer = nullptr;
  const syntax::Block* block = nullptr;  // That declares its locals, if any does.
  ByName<Local> locals;
};

// A loop or a fold around a draw.
struct Iteration {
  Value counter;
  Value first;
  CodeUnit* code_unit = nullptr;
  const Iteration* outer = nullptr;
};

// Where `return` goes.
struct Routine {
  Slot result;
  std::optional<DataType>* inferred = nullptr;  // In its place, while a result type is being found.
  std::optional<Memory> returned;               // A flag, where there are loops to leave on the way.
};

// Where `break` goes.
struct Breakable {
  std::optional<Memory> broken;  // A flag, where the loop is made of several.
};

// What kind of text this is, which decides what it may use. Size is the operand of `size`, which never runs.
enum class Place : std::uint8_t { Constant, Setup, Function, Control, Observation, Rule, View, Size };

// Everything about one spot in a program. Inner constructs work on a copy.
struct Context {
  Compilation* compilation = nullptr;
  CodeUnit* code_unit = nullptr;
  Place place = Place::Constant;
  Scope* scope = nullptr;
  GridId grid;    // Of the rule or the view.
  GridId nearby;  // The grid that `moore` and the like fit, if that is not the rule's or the first.
  const Iteration* iteration = nullptr;
  const Routine* routine = nullptr;
  const Breakable* loop = nullptr;
  std::vector<Need>* needs = nullptr;  // Of the function that is being checked.
  int branches = 0;                    // Around it in its rule or routine, that may pass it by.
  bool initialising = false;
  bool is_sharing = false;  // In control code that works out a fold for a rule.
  bool inlined = false;     // In a function.
  bool is_copy = false;     // In a procedure or an instance. Like inlining, that counts toward a limit.
  bool lists_offsets = false;
  bool is_length = false;  // Of an open array, which `setup` computes.

  Program& program() const { return compilation->program(); }
  ir::Builder& code() const { return code_unit->code; }
  bool checking() const { return code_unit->checking; }
  bool has_self() const { return grid && !program()[grid].is_view; }

  Value emit(Op op, std::vector<Value> operands = {}, std::int32_t target = -1, Bits immediate = 0) const;
  Value integer(std::int64_t value) const;

  CodeUnit new_code_unit(CodeUnit::Kind kind, bool only_checks) const;
  Context in(CodeUnit& inner, Place inner_place) const;
  Context in(Scope& inner) const;
  Context in_branch() const;

  template <class... Arguments>
  [[noreturn]] void fail(Mistake mistake, Span span, const Arguments&... arguments) const {
    compilation->report.add(mistake, span, arguments...);
    throw Abandoned();
  }
  // Whether `work` came to its end.
  bool attempt(const std::function<void()>& work) const;
  // Fails where this place does not allow it. `what` names the thing that has the need.
  void need(Need needed, Span span, std::string_view what) const;
  std::string_view place_name() const;

  // A value of another code_unit, as this one can use it.
  Value capture(Value value, CodeUnit* owner) const;
};

// Held while something is lowered. It enforces the limits on depth and inlining, and sets the line.
class Descent {
 public:
  Descent(const Context& at, Span span, int levels = 1);
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent();

 private:
  const Context& at_;
  int levels_;
  std::int32_t line_;
};

}  // namespace gcac::sema
