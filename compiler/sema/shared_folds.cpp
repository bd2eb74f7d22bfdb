// A fold over a grid that stands in a rule, but is the same for all its cells, runs once before the rule. The
// locals that it needs are lowered again there, and a loop around it gives an array of results.

#include <algorithm>
#include <span>

#include "compiler/sema/lower.hpp"

namespace gcac::sema {
namespace {

// Beyond this, one pass over the grid for each trip would be no gain.
constexpr std::int64_t most_results = 4096;

// Whether an expression of a rule is the same in all its cells.
class Invariance {
 public:
  explicit Invariance(const Context& at) : at_(at) {}

  bool holds(const Expression& expression) {
    const Descent descent(at_, expression.span);
    switch (expression.kind) {
      using enum Expression::Kind;
      case Name: return holds_for_name(expression.name.text);
      case Call: return may_call(expression.name.text) && holds_for_operands(expression);
      case Fold:
      case Comprehension: return holds_for_loop(expression);
      case Index: may_fail = may_fail || is_open(expression[0]); return holds_for_operands(expression);
      default: return holds_for_operands(expression);
    }
  }

  std::vector<const Origin*> needs;
  bool may_fail = false;

 private:
  bool holds_for_operands(const Expression& expression) {
    return std::ranges::all_of(expression.operands,
                               [this](const Expression& operand) { return holds(operand); });
  }

  bool is_open(const Expression& array) const {
    return std::ranges::count(bound_, array.name.text) == 0 && names_open_array(at_, array);
  }

  bool holds_for_name(const std::string& name) {
    if (std::ranges::count(bound_, name) > 0) return true;
    if (const Local* local = find_local(at_, name)) {
      if (local->code_unit != at_.code_unit) return true;
      needs.push_back(local->origin);
      return local->origin != nullptr;
    }
    if (find_own_field(at_, name) || own_axis(at_, name)) return false;
    return at_.compilation->values.contains(name) || (name != "self" && !axis_named(name));
  }

  bool may_call(const std::string& name) {
    const auto allows = [&](Need need) {
      may_fail = may_fail || need == Need::Checks;
      // Imported code may crash, so it must not run where the rule would have passed it by.
      if (need == Need::Imports) return grid_folds_ > 0 && at_.branches == 0;
      return need != Need::Draws && need != Need::Printing;
    };
    if (Global* function = find_in(at_.compilation->functions, name))
      return std::ranges::all_of(std::get<Signature>(resolve(at_, *function, {}).meaning).needs, allows);
    if (const ImportedName* imported = find_in(at_.compilation->imports, name);
        imported && !imported->overloads.empty())
      return allows(Need::Imports);
    const Builtin* builtin = find_builtin(name);
    return !builtin || !builtin->need || allows(*builtin->need);
  }

  // Whether a domain stands for such a thing.
  template <class Meaning>
  bool is(const Expression& domain, Declaration::Kind kind) const {
    const std::string& name = domain.name.text;
    const bool wants_neighborhood = kind == Declaration::Kind::Neighborhood;
    if (domain.kind == Expression::Kind::Call) return wants_neighborhood && names_neighborhood(at_, domain);
    if (domain.kind != Expression::Kind::Name || std::ranges::count(bound_, name) > 0) return false;
    if (const Local* local = find_local(at_, name)) {
      const auto* operand = std::get_if<Operand>(&local->meaning);
      return operand && std::holds_alternative<Meaning>(*operand);
    }
    const Global* global = find_in(at_.compilation->values, name);
    return global ? global->declaration->kind == kind : wants_neighborhood;
  }

  bool holds_for_loop(const Expression& loop) {
    // In a rule, what ranges over a neighborhood is a cell beside `self`.
    if (!holds(loop[1]) || (at_.has_self() && is<Neighborhood>(loop[1], Declaration::Kind::Neighborhood)))
      return false;
    const bool is_over_grid = is<GridId>(loop[1], Declaration::Kind::Grid);
    grid_folds_ += is_over_grid;
    bound_.push_back(loop[0].name.text);
    const bool result = std::all_of(loop.operands.begin() + 2, loop.operands.end(),
                                    [this](const Expression& part) { return holds(part); });
    bound_.pop_back();
    grid_folds_ -= is_over_grid;
    return result;
  }

  const Context& at_;
  std::vector<std::string_view> bound_;
  int grid_folds_ = 0;
};

bool assigns(const syntax::Block& block, std::string_view name) {
  return std::ranges::any_of(block, [&](const Statement& statement) {
    if (statement.kind != Statement::Kind::Assignment)
      return std::ranges::any_of(statement.blocks,
                                 [&](const syntax::Block& inner) { return assigns(inner, name); });
    const Expression* target = statement.expressions.data();
    while (target->kind == Expression::Kind::Index) target = target->operands.data();
    return target->kind == Expression::Kind::Name && target->name.text == name;
  });
}

// With all that they need in turn, in the order of their declarations; or nothing if one is assigned.
std::optional<std::vector<const Origin*>> with_their_needs(std::vector<const Origin*> waiting) {
  std::map<std::size_t, const Origin*> found;
  while (!waiting.empty()) {
    const Origin* const origin = waiting.back();
    waiting.pop_back();
    if (!found.emplace(origin->number, origin).second) continue;
    if (origin->block && assigns(*origin->block, origin->name->text)) return std::nullopt;
    waiting.insert(waiting.end(), origin->needs.begin(), origin->needs.end());
  }
  std::vector<const Origin*> ordered;
  ordered.reserve(found.size());
  for (const auto& entry : found) ordered.push_back(entry.second);
  return ordered;
}

bool keeps_origins(const Context& at) { return at.code_unit->kind == CodeUnit::Kind::Rule && !at.inlined; }

Origin& new_origin(const Context& at, const syntax::Name& name) {
  std::deque<Origin>& origins = at.code_unit->origins;
  return origins.emplace_back(Origin{origins.size(), &name});
}

// Declares the locals anew, each in its own scope, and then calls `body` with the number of the trip.
void redeclare(const Context& at, std::span<const Origin* const> origins, Value trip,
               const std::function<void(const Context&, Value)>& body) {
  std::deque<Scope> scopes;
  Context inner = at;
  for (; !origins.empty() && origins.front()->statement; origins = origins.subspan(1)) {
    inner = inner.in(scopes.emplace_back());
    lower_statement(inner, *origins.front()->statement);
  }
  if (origins.empty()) return body(inner, trip);
  const Origin& loop = *origins.front();
  const Value before = inner.emit(Op::Multiply, {trip, inner.integer(loop.trips)});
  iterate(inner, *loop.name, *loop.domain, lower(inner, *loop.domain), {}, [&](const Context& inside) {
    const Value number = inside.emit(Op::Subtract, {inside.iteration->counter, inside.iteration->first});
    redeclare(inside, origins.subspan(1), inside.emit(Op::Add, {before, number}), body);
  });
}

// That of the trip that the rule is in, among all those of the loops around it.
Value trip_number(const Context& at, const std::vector<const Origin*>& origins) {
  Value trip = at.integer(0);
  for (const Origin* origin : origins)
    if (origin->domain)
      trip = at.emit(Op::Add, {at.emit(Op::Multiply, {trip, at.integer(origin->trips)}),
                               at.emit(Op::Subtract, {origin->counter, origin->first})});
  return trip;
}

std::int32_t requirement_count(const Context& at) { return std::int32_t(at.program().requirements.size()); }

// A fold is computed even if no cell will get to it. So under a branch its checks only note which of them
// failed, and the rule fails where it takes the result.
class DeferredChecks {
 public:
  DeferredChecks(const Context& control, std::int64_t results, Span span)
      : failed_(new_temporary(control, "failed", {int_type}, span)),
        failed_by_trip_(new_temporary(control, "failures", {int_type, {results}}, span)) {}

  Operand lower_fold(const Context& control, const Expression& fold, Value trip) {
    write_scalar(control, failed_, control.integer(no_failure));
    first_ = requirement_count(control);
    Operand total = lower(control, fold);
    end_ = requirement_count(control);
    for (std::int32_t id = first_; id < end_; ++id)
      control.compilation->deferred_checks.try_emplace(id, failed_.variable);
    write_scalar(control, element_of(control, failed_by_trip_, trip), read_scalar(control, failed_));
    return total;
  }

  void check(const Context& rule, Value trip) const {
    const Value failed = read_scalar(rule, element_of(rule, failed_by_trip_, trip));
    for (std::int32_t id = first_; id < end_; ++id)
      require(rule, rule.emit(Op::Not, {rule.emit(Op::Equal, {failed, rule.integer(id)})}),
              rule.program().requirements[id]);
  }

 private:
  Memory failed_, failed_by_trip_;
  std::int32_t first_ = 0, end_ = 0;
};

}  // namespace

const Origin* origin_of_local(const Context& at, const Statement& statement) {
  if (!keeps_origins(at) || !statement.binding.value) return nullptr;
  Invariance invariance(at);
  if (!invariance.holds(*statement.binding.value)) return nullptr;
  Origin& origin = new_origin(at, statement.binding.name);
  origin.needs = std::move(invariance.needs);
  origin.statement = &statement;
  if (statement.kind == Statement::Kind::Var) origin.block = at.scope->block;
  return &origin;
}

const Origin* origin_of_counter(const Context& at, const syntax::Name& name, const Expression& domain,
                                std::int64_t trips, Value counter, Value first) {
  if (!keeps_origins(at) || trips < 1 || trips > most_results) return nullptr;
  Invariance invariance(at);
  if (!invariance.holds(domain)) return nullptr;
  Origin& origin = new_origin(at, name);
  origin.needs = std::move(invariance.needs);
  origin.domain = &domain;
  origin.trips = trips;
  origin.counter = counter;
  origin.first = first;
  return &origin;
}

std::optional<Operand> share_fold(const Context& at, const Expression& fold) {
  Invariance invariance(at);
  const auto origins = invariance.holds(fold) ? with_their_needs(invariance.needs) : std::nullopt;
  if (!origins) return std::nullopt;
  std::int64_t results = 1;
  for (const Origin* origin : *origins) results = std::min(results * origin->trips, most_results + 1);
  if (results > most_results) return std::nullopt;

  Context control = at.in(*at.code_unit->outer, at.place);
  control.is_sharing = true;
  control.loop = nullptr;
  control.routine = nullptr;
  const std::int64_t abandoned = at.compilation->abandoned;
  const std::int32_t first_requirement = requirement_count(at);
  std::optional<DeferredChecks> deferred;
  if (at.branches > 0 && invariance.may_fail) deferred.emplace(control, results, fold.span);
  Memory shared;
  redeclare(control, *origins, control.integer(0), [&](const Context& inner, Value trip) {
    const Operand total = deferred ? deferred->lower_fold(inner, fold, trip) : lower(inner, fold);
    DataType type = data_type_of(inner, total, fold.span);
    if (results > 1 && type.open)
      at.fail(Mistake::NotAvailable, fold.span, "a fold whose length is not constant", "a loop of a rule",
              "");
    if (results > 1) type.shape.insert(type.shape.begin(), results);
    shared = new_temporary(inner, fold.name.text, type, fold.span);
    write(inner, {results > 1 ? element_of(inner, shared, trip) : shared}, total, fold.span,
          Passage::Conversion);
  });
  if (at.compilation->abandoned != abandoned) throw Abandoned();
  // The rest are those of the locals, which the rule checks for itself.
  if (at.branches > 0)
    for (std::int32_t id = first_requirement; id < requirement_count(at); ++id)
      at.compilation->deferred_checks.try_emplace(id);
  if (deferred) deferred->check(at, trip_number(at, *origins));
  if (results == 1) {
    if (!at.is_sharing) control.code_unit->shared_folds[&fold] = shared;
    return read(at, shared);
  }
  return read(at, element_of(at, shared, trip_number(at, *origins)));
}

}  // namespace gcac::sema
