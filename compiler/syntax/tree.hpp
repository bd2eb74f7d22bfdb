#pragma once

// A program as it was written.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/diagnostics/report.hpp"

namespace gcac::syntax {

using diagnostics::Span;

struct Name {
  std::string text;
  Span span;
};

struct Expression {
  enum class Kind : std::uint8_t {
    Integer,      // bits
    Real,         // bits, of an f64
    Truth,        // bits
    Text,         // name; only in an Assert, a Print or an Invocation
    Name,         // name
    Unary,        // name is the operator: (operand)
    Binary,       // name is the operator: (left, right)
    Conditional,  // (condition, yes, no)
    Call,         // name(operands)
    Fold,         // name(variable in domain by key in range: term): (variable, domain, term[, key[, range]])
    Comprehension,  // [term for variable in domain]: (variable, domain, term)
    Array,          // [operands]
    Offset,         // (operands)
    Index,          // (base, indices...)
    Member,         // (base).name
  };

  Kind kind = Kind::Integer;
  Span span;
  Name name;
  std::vector<Expression> operands;
  std::int64_t bits = 0;

  const Expression& operator[](std::size_t n) const { return operands[n]; }
};

inline bool is_fold_name(std::string_view name) {
  return name == "count" || name == "sum" || name == "min" || name == "max" || name == "any" ||
         name == "all" || name == "mean" || name == "variance";
}

struct TypeName {
  Name name;
  std::vector<Expression> lengths;
  bool is_open = false;  // A `[]` comes before those.
};

// `name [: type] [= value]`
struct Binding {
  Name name;
  std::optional<TypeName> type;
  std::optional<Expression> value;
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  enum class Kind : std::uint8_t {
    Let,         // binding
    Var,         // binding
    Assignment,  // keyword is the operator; expressions are the target and the value
    If,          // a block for each of the expressions, and one more for an `else`
    For,         // binding is the variable and its domain; one block
    While,       // one expression and one block
    Foreach,     // one expression, the grid's name; one block, which begins with a Let for each link
    Return,      // one expression
    Invocation,  // keyword is the procedure; expressions are the arguments
    Assert,      // expressions
    Print,       // expressions
    Break,
    Stop,
  };

  Kind kind = Kind::Stop;
  Name keyword;
  Binding binding;
  std::vector<Expression> expressions;
  std::vector<Block> blocks;
};

struct Declaration {
  enum class Kind : std::uint8_t {
    Constant,
    Parameter,
    Central,
    Neighborhood,
    Observation,
    Requirement,  // Its name is the message.
    Import,       // Its name is the path.
    Enum,         // `words` are its states.
    Grid,         // `words` are its boundaries, and `members` its fields.
    Function,     // `members` are its arguments, and its type, if it has one, is the result's.
    Procedure,    // `members` are its arguments.
    View,
    Init,
    Step,
  };

  Kind kind = Kind::Constant;
  Binding binding;
  std::vector<Name> words;
  std::vector<Binding> members;
  std::vector<Expression> extents;
  bool hexagonal = false;
  Block body;

  const Name& name() const { return binding.name; }
  bool is_routine() const { return kind == Kind::Function || kind == Kind::Procedure; }
};

struct File {
  std::optional<Name> program;
  std::string summary;  // The comment at the top.
  std::string tokens;   // Each followed by a newline: the text without its comments and spacing.
  std::vector<Declaration> declarations;
  std::map<std::int32_t, std::string> remarks;  // As in ir::Unit.
};

}  // namespace gcac::syntax
