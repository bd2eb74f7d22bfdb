#include "compiler/passes/hidden.hpp"

#include <algorithm>

#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"

namespace gcac::passes {
namespace {

// Which values of a body to keep in fields: those that take the fewest planes.
class TermFinder {
 public:
  TermFinder(const Context& context, const Body& body)
      : body_(body), has_one_row_(context.program[body.grid].rank == 1), is_term_(body.code.size()) {
    for (Value at{0}; at.index < body.code.size(); ++at.index) measure(at);
    std::vector<bool> is_used(body.code.size());
    for (Value at{body.code.size() - 1}; at.index >= 0; --at.index) {
      const bool is_hidden_whole = is_fixed_[at.index] && (!is_used[at.index] || is_cheapest_[at.index]);
      is_term_[at.index] = is_used[at.index] && is_cheapest_[at.index];
      if (!is_hidden_whole)
        for (const Value operand : body[at].operands) is_used[operand.index] = true;
    }
  }

  bool is_term(std::size_t index) const { return is_term_[index]; }
  bool has_any() const { return std::ranges::count(is_term_, true) > 0; }

 private:
  void measure(Value value) {
    const Facts& facts = body_.of(value);
    // Files are loaded after the fields are filled.
    bool is_fixed = (facts.depends & (OnCells | OnTime)) == 0 && body_[value].op != Op::Loaded &&
                    !has_effect(body_[value].op);
    bool needs_width = body_[value].op == Op::Coordinate;
    int below = 0;
    for (const Value operand : body_[value].operands) {
      is_fixed = is_fixed && is_fixed_[operand.index];
      needs_width |= !is_narrow(body_.of(operand));
      below = std::min(below + planes_[operand.index], 64);
    }
    // A strip computes a term of x alone once for all its rows.
    const bool is_costly = is_fixed && (facts.depends & OnX) != 0 && (facts.depends != OnX || has_one_row_);
    const bool is_cheapest = is_costly && is_narrow(facts) && (needs_width || facts.range.bits() <= below);
    is_fixed_.push_back(is_fixed);
    is_cheapest_.push_back(is_cheapest);
    planes_.push_back(is_cheapest ? facts.range.bits() : is_costly ? below : 0);
  }

  const Body& body_;
  bool has_one_row_;
  std::vector<bool> is_fixed_, is_cheapest_, is_term_;
  std::vector<int> planes_;  // That it takes to hide what is wide in the value.
};

}  // namespace

std::optional<Body> HiddenFields::take_terms_of(const Body& given) {
  // The order of writers is a term too.
  const Body gathered = gather_link_writes(context_, given);
  const Body separated = separate_positions(context_, narrow_comparisons(context_, gathered));
  if (!TermFinder(context_, separated).has_any()) return std::nullopt;
  // The position that a link leads to is no term.
  const Body body = select_offsets(context_, separated);
  const TermFinder finder(context_, body);
  if (!finder.has_any()) return std::nullopt;
  Value at;
  return rewrite(context_, body, [&](Simplifier& out, Instruction instruction) {
    return finder.is_term(++at.index) ? out.load_near(field_for(body, at), 0, {})
                                      : out.add(std::move(instruction));
  });
}

FieldId HiddenFields::field_for(const Body& body, Value term) {
  Body part{body.grid, slice(body.code, {term})};
  const FieldId field{std::int32_t(context_.program.fields.size())};
  const Range range = body.of(term).range.joined({0, 1});
  const ScalarType type = body[term].type == Type::Bool ? ScalarType::of(Type::Bool) : range.type();
  // No default is ever seen, so any variable will do for one.
  context_.program.fields.push_back(
      {"position", body.grid, type, {}, context_.program[body.grid].extents[0], body[term].line});
  context_.fields.push_back(range);
  context_.uniform_fields.push_back(false);
  context_.odd_fields.push_back(false);
  const Value element{part.code.size()};
  part.code.instructions.push_back({Op::Constant, Type::Int});
  part.code.instructions.push_back({Op::Store, Type::Void, field.index, 0, {element, part.code.results[0]}});
  part.code.results.clear();
  fillers[field] =
      rewrite(context_, part, [](Simplifier& out, Instruction one) { return out.add(std::move(one)); });
  return field;
}

}  // namespace gcac::passes
