#pragma once

// Every mistake that the compiler reports: its name here, the code that users see, and its message. Each
// has a case in tests/language/errors and a row in docs/language.md.

// clang-format off
#define GCAC_DIAGNOSTICS(X) \
  /* Syntax */ \
  X(Syntax, "syntax", "expected {}, but found {}{}") \
  X(MissingSemicolon, "missing-semicolon", "a ';' is missing here") \
  X(MissingEnd, "missing-end", "this '{}' has no 'end'{}") \
  X(Unterminated, "unterminated", "this {} never ends; close it with '{}'") \
  X(BadNumber, "bad-number", "'{}' is {}") \
  X(ChainedComparison, "chained-comparison", "comparisons do not chain; join them with 'and', or add parentheses") \
  X(CaretAsPower, "caret-as-power", "'^' is the exclusive or of bits; write '**' for a power, or a hexadecimal number, as in 'n ^ 0x2', for bits") \
  X(BadFold, "bad-fold", "a fold is count, sum, min, max, any, all, mean or variance, written like 'sum(c in moore: c.u)' or 'count(c in g by c.v in 0..3)'") \
  X(ProgramHeader, "program-header", "a file has one 'program NAME;', before its declarations") \
  /* Names */ \
  X(UnknownName, "unknown-name", "'{}' is not declared{}") \
  X(UnknownType, "unknown-type", "there is no type '{}'{}") \
  X(UnknownFunction, "unknown-function", "there is no function '{}'{}") \
  X(UnknownMember, "unknown-member", "{} has no '{}'{}") \
  X(Duplicate, "duplicate", "'{}' is already declared on {}; rename or remove one of them") \
  X(ReservedName, "reserved-name", "'{}' cannot name {}; choose another name") \
  X(AmbiguousState, "ambiguous-state", "more than one enum has a state '{0}'; write it like '{1}.{0}'") \
  X(AmbiguousName, "ambiguous-name", "'{0}' is both {1} and the {2} on {3}; rename the {2}") \
  X(Cycle, "cycle", "'{}' depends on itself: {}") \
  X(Recursion, "recursion", "'{}' calls itself ({}), which no function or procedure can do; use a loop") \
  /* Types */ \
  X(TypeMismatch, "type-mismatch", "expected {}, but found {}{}") \
  X(NumberAsBool, "number-as-bool", "a number is not a bool; compare it, as in 'n != 0'") \
  X(RealAsInteger, "real-as-integer", "a real is not an integer; use int, floor, ceil or round, or divide with 'div'") \
  X(RealIntoVariable, "real-as-integer", "'{0}' is an integer, since its first value is one; to hold reals, start it with '{1}'") \
  X(EnumAsNumber, "enum-as-number", "a state of '{0}' is not a number; convert with 'int(e)' and '{0}(i)'") \
  X(ArgumentCount, "argument-count", "'{}' takes {}, but is given {}") \
  X(IndexCount, "index-count", "{} takes {}, but is given {}") \
  X(IndexRange, "index-range", "this is {}, but must be from 0 to {}; counting starts at 0") \
  X(PowerRange, "power-range", "this power is beyond 64 bits; write '{}.0' for a real") \
  X(EmptyArray, "empty-array", "an array needs at least one element, but this one has {}") \
  /* Where things may stand */ \
  X(NotConstant, "not-constant", "{} cannot be used where a constant is needed; use literals and constants") \
  X(NotFixed, "not-fixed", "{} cannot be used in an array's length, which is fixed for the run; use constants and parameters") \
  X(NotAvailable, "not-available", "{} cannot be used in {}{}") \
  X(MisplacedStatement, "misplaced-statement", "'{}' belongs in {}") \
  X(BadReport, "bad-report", "{}") \
  X(MissingReturn, "missing-return", "'{}' can reach its end without a value; add a 'return'") \
  /* Assignments */ \
  X(FieldAssignment, "field-assignment", "a field is assigned with <=, not with =") \
  X(VariableAssignment, "variable-assignment", "'{}' is a variable, which is assigned with =, not with <={}") \
  X(NotAssignable, "not-assignable", "'{}' cannot be assigned{}") \
  X(RuleAssignsControl, "rule-assigns-control", "a rule cannot assign the control variable '{}'; use a fold, such as 'count', in the control code") \
  X(LinkWriteType, "link-write-type", "'{}' takes {}, but the field '{}' is {}{}") \
  X(OwnFieldUpdate, "link-write-type", "'{}' would write through a link, which {}; to change the cell's own value, write '{}'") \
  X(MixedLinkWrites, "mixed-link-writes", "this foreach already writes '{}' through a link with '{}'; a field takes one kind, so use two foreaches") \
  /* Grids */ \
  X(GridShape, "grid-shape", "{}") \
  X(UnknownBoundary, "unknown-boundary", "there is no boundary '{}'; choose wrap, fixed, clamp, mirror or endless") \
  X(EndlessMean, "endless-mean", "an endless grid has no number of cells, and so no '{}'; divide a sum by a count") \
  X(Hexagonal, "hexagonal", "a hexagonal grid refuses {}") \
  /* Imports */ \
  X(Import, "import", "cannot import \"{}\": {}") \
  X(ImportedHeader, "imported-header", "{}") \
  /* Limits */ \
  X(SourceLimit, "source-limit", "the program has more than {} {}; compute large tables with a function") \
  X(NestingLimit, "nesting-limit", "this is nested more than {} deep; move part of it to a 'let' or a function") \
  X(ChainLimit, "chain-limit", "there are more than {} {} in a row here; use a fold or a table") \
  X(DepthLimit, "depth-limit", "expressions, calls and declarations are more than {} deep here; shorten the chain") \
  X(InliningLimit, "inlining-limit", "inlining its functions gives the program more than {} terms; use a loop or a table") \
  X(EvaluationLimit, "evaluation-limit", "the constants take more than {} steps to compute; make this a parameter, or simplify it") \
  X(SizeLimit, "size-limit", "{} may have at most {} {}") \
  X(RadiusLimit, "radius-limit", "{} must be from {} to {}, but is {}") \
  X(ErrorLimit, "error-limit", "stopping after {} mistakes; mend those first")
// clang-format on

#include <cstdint>
#include <string_view>

namespace gcac::diagnostics {

enum class Mistake : std::uint8_t {
#define GCAC_ENUMERATOR(name, code, message) name,
  GCAC_DIAGNOSTICS(GCAC_ENUMERATOR)
#undef GCAC_ENUMERATOR
};

struct Entry {
  std::string_view code;
  std::string_view message;
};

inline constexpr Entry table[] = {
#define GCAC_ENTRY(name, code, message) {code, message},
    GCAC_DIAGNOSTICS(GCAC_ENTRY)
#undef GCAC_ENTRY
};

}  // namespace gcac::diagnostics
