// `count(c in g by c.v in 0..3)`. Over a grid, cells write through links into the bins of a hidden grid. All
// those writes commute, so the result is the same in any order; for that, reals are added as integers.

#include <cmath>

#include "compiler/sema/folds.hpp"

namespace gcac::sema {
namespace {

// A plain fold takes many cells at once, so up to this many of them are quicker than a write for each cell.
constexpr std::int64_t most_bins_to_fold_singly = 24;
// All copies of the bins together, unless one is more.
constexpr double most_tally_cells = 1 << 18;
// Each part of a CPU's launch writes to a copy of its own.
constexpr int most_copy_bits = 10;

struct Key {
  Term bin, is_counted;
};

Key lower_key(const Context& inside, const Expression& fold, const DataType& bins) {
  const Number key = lower_number(inside, fold[3]);
  Term bin(inside, convert(inside, key, int_type));
  if (fold.operands.size() > 4) bin = bin - Term(inside, std::get<Range>(lower(inside, fold[4])).first.value);
  return {bin, (bin >= 0) & (bin < Term(inside, length_of(inside, bins)))};
}

// Calls `use` with the term of each item whose key has a bin.
void if_counted(const Context& inside, const Reduction& reduction, const DataType& bins,
                const std::function<void(const Term& bin, const Term& term)>& use) {
  const Key key = lower_key(inside, reduction.fold, bins);
  key.is_counted.then([&] {
    const Term bin = key.bin.apply(Op::Min, Term(inside, length_of(inside, bins)) - 1).apply(Op::Max, 0);
    use(bin, {inside, std::get<Number>(reduction.term(inside.in_branch(), bin.value())).value});
  });
}

Memory new_bins(const Context& at, const Expression& fold, const DataType& bins, const Scalar& type) {
  return new_temporary(at, fold.name.text, {type, bins.shape, bins.open}, fold.span);
}

Term bin_of(const Context& at, const Memory& bins, const Term& bin) {
  return {at, read_scalar(at, element_of(at, bins, bin.value()))};
}

Memory made_bins(const Context& at, const Expression& fold, const DataType& bins, const Scalar& type,
                 const std::function<Term(const Term& bin)>& value) {
  Memory made = new_bins(at, fold, bins, type);
  for_each_element(at, bins, [&](Value bin) {
    write_scalar(at, element_of(at, made, bin), value({at, bin}).value());
  });
  return made;
}

Memory reduce_keys_in_order(const Context& at, const Reduction& reduction, const DataType& bins) {
  const Expression& fold = reduction.fold;
  const Scalar& type = reduction.type.scalar;
  const Term start(at, reduction.kind == FoldKind::Sum ? at.code().constant(type.computed(), 0)
                                                       : fold_start(at, reduction.kind, type));
  Memory totals = made_bins(at, fold, bins, type, [&](const Term& /*bin*/) { return start; });
  iterate(at, fold[0].name, fold[1], reduction.domain, {}, [&](const Context& inside) {
    if_counted(inside, reduction, bins, [&](const Term& bin, const Term& term) {
      write_scalar(inside, element_of(inside, totals, bin.value()),
                   bin_of(inside, totals, bin).apply(op_of(reduction.kind), term).value());
    });
  });
  return totals;
}

Memory fold_bins_singly(const Context& at, const Reduction& reduction, const DataType& bins) {
  const Scalar& type = reduction.type.scalar;
  return made_bins(at, reduction.fold, bins, type, [&](const Term& wanted) {
    const auto own_term = [&](const Context& inside) {
      const TermVariable own(inside, "term", {inside, fold_start(inside, reduction.kind, type)});
      const Term bin(inside, inside.capture(wanted.value(), at.code_unit));
      lower_key(inside, reduction.fold, bins).bin.apply(Op::Equal, bin).then([&] {
        own.set({inside, std::get<Number>(reduction.term(inside.in_branch(), bin.value())).value});
      });
      return Number{(*own).value(), type};
    };
    return Term(at, parallel_fold(at, reduction, own_term).value);
  });
}

// The hidden grid of one fold.
class Tallies {
 public:
  Tallies(const Context& at, const Reduction& reduction, const DataType& bins)
      : at_(at),
        reduction_(reduction),
        bins_(bins),
        over_(std::get<GridId>(reduction.domain)),
        span_(reduction.fold.span) {
    const Context setup = at.in(*at.compilation->setup, Place::Setup);
    const Descent descent(setup, span_);
    const Term count(setup, length_of(setup, bins)), cells(setup, cell_count(setup, over_));
    const Term copy_bits = ((cells / 8).apply(Op::Min, most_tally_cells) / count)
                               .apply(Op::IntegerLog2)
                               .apply(Op::Min, most_copy_bits)
                               .apply(Op::Max, 0);
    const VariableId one = new_constant(at, "one", {int_type}, {1}, span_).variable;
    grid_ = {std::int32_t(at.program().grids.size())};
    at.program().grids.push_back({.name = "bins",
                                  .rank = 2,
                                  .extents = {derived(setup, "bins", count).variable,
                                              derived(setup, "copies", 1 << copy_bits).variable, one},
                                  .line = span_.line,
                                  .is_tally = true});
    at.compilation->fields.emplace_back();
  }

  // One pass. `parts` makes of a cell's term what it writes to each of `count` tallies.
  std::vector<Memory> gather(FoldKind kind, const Scalar& type, std::size_t count,
                             const std::function<std::vector<Term>(const Context&, const Term& bin,
                                                                   const Term& term)>& parts) const {
    const Combine combine = kind == FoldKind::Sum   ? Combine::Add
                            : kind == FoldKind::Min ? Combine::Min
                                                    : Combine::Max;
    std::vector<FieldId> fields(count);
    for (FieldId& field : fields) field = new_field(type);
    run_over(grid_, [&](const Context& inside) {
      for (const FieldId field : fields)
        write_scalar(inside, {.field = field}, fold_start(inside, kind, type));
    });
    run_over(over_, [&](const Context& inside) {
      if_counted(inside, reduction_, bins_, [&](const Term& bin, const Term& term) {
        const Value zero = inside.integer(0);
        for (std::size_t n = 0; const Term& part : parts(inside, bin, term))
          inside.emit(Op::LinkWrite, {zero, bin.value(), zero, zero, part.value()}, fields[n++].index,
                      Bits(combine));
      });
    });
    std::vector<Memory> totals;
    for (const FieldId field : fields) {
      totals.push_back(new_bins(at_, reduction_.fold, bins_, type));
      at_.emit(Op::Collect, {}, std::int32_t(at_.program().tallies.size()));
      at_.program().tallies.push_back({field, combine, totals.back().variable});
    }
    return totals;
  }

 private:
  Memory derived(const Context& setup, std::string_view name, const Term& value) const {
    Memory variable = new_variable(setup, name, Variable::Kind::Derived, {int_type}, span_);
    write_scalar(setup, variable, value.value());
    return variable;
  }

  FieldId new_field(const Scalar& type) const {
    const FieldId field =
        add_field(at_, grid_, {"tally", span_}, new_constant(at_, "empty", {type}, {}, span_));
    at_.program().grids[grid_.index].fields.clear();
    return field;
  }

  void run_over(GridId grid, const std::function<void(const Context&)>& body) const {
    const RuleId rule = rule_over(at_, reduction_.fold[0].name, grid, FoldKind::Update, span_,
                                  [&](const Context& inside, const Cell& /*cell*/) {
                                    body(inside);
                                    return std::vector<Value>();
                                  });
    at_.emit(Op::Foreach, {}, rule.index, hidden_foreach);
  }

  const Context& at_;
  const Reduction& reduction_;
  const DataType& bins_;
  GridId over_, grid_;
  Span span_;
};

// A first pass finds each bin's largest term. That sets a unit, in which the second adds up two integers for
// each term: a whole part and a fraction.
Memory sum_reals(const Context& at, const Reduction& reduction, const DataType& bins) {
  const Tallies tallies(at, reduction, bins);
  const std::int64_t first_site = at.compilation->sites;
  const Memory peaks = tallies.gather(FoldKind::Max, f64_type, 1,
                                      [](const Context& /*inside*/, const Term& /*bin*/, const Term& term) {
                                        const Term size = term.as(Type::F64).apply(Op::Abs);
                                        return std::vector{(size < HUGE_VAL).select(size, HUGE_VAL)};
                                      })[0];

  // So many that no sum overflows.
  const Term digits =
      (61 - Term(at, cell_count(at, std::get<GridId>(reduction.domain))).apply(Op::IntegerLog2))
          .as(Type::F64);
  const Term two = digits.constant(2), fraction_unit = two.apply(Op::Pow, digits);
  // The scale itself may be beyond the range of reals, so these are its square roots. 0 marks a sum that is
  // not finite.
  const Memory roots = made_bins(at, reduction.fold, bins, f64_type, [&](const Term& bin) {
    const Term peak = bin_of(at, peaks, bin);
    const Term exponent =
        ((digits - 1 - peak.apply(Op::Max, 0x1p-1074).apply(Op::Log2)) * 0.5).apply(Op::Floor);
    return (peak < HUGE_VAL).select(two.apply(Op::Pow, exponent), 0);
  });

  at.compilation->sites = first_site;
  const std::vector<Memory> sums = tallies.gather(
      FoldKind::Sum, int_type, 2, [&](const Context& inside, const Term& bin, const Term& given) {
        const Term term = given.as(Type::F64), root = bin_of(inside, roots, bin), scaled = term * root * root;
        const Term whole = scaled.apply(Op::Round),
                   unit(inside, inside.capture(fraction_unit.value(), at.code_unit));
        // There, the two count what is +infinity or NaN, and what is -infinity or NaN.
        return std::vector{(root > 0).select(whole.as(Type::Int), (!(term < HUGE_VAL)).as(Type::Int)),
                           (root > 0).select(((scaled - whole) * unit).apply(Op::Round).as(Type::Int),
                                             (!(term > -HUGE_VAL)).as(Type::Int))};
      });
  return made_bins(at, reduction.fold, bins, f64_type, [&](const Term& bin) {
    const Term whole = bin_of(at, sums[0], bin), fraction = bin_of(at, sums[1], bin),
               root = bin_of(at, roots, bin);
    const Term finite = (whole.as(Type::F64) + fraction.as(Type::F64) / fraction_unit) / root / root;
    const Term zero = root.constant(0);
    return (root > 0).select(finite,
                             (whole > 0).select(HUGE_VAL, zero) + (fraction > 0).select(-HUGE_VAL, zero));
  });
}

Memory reduce_by_tally(const Context& at, const Reduction& reduction, const DataType& bins) {
  const Scalar& type = reduction.type.scalar;
  const Scalar wide = type.is_real() ? f64_type : int_type;
  const FoldKind kind = reduction.kind == FoldKind::Any   ? FoldKind::Max
                        : reduction.kind == FoldKind::All ? FoldKind::Min
                                                          : reduction.kind;
  const Memory totals =
      Tallies(at, reduction, bins)
          .gather(kind, wide, 1, [&](const Context& /*inside*/, const Term& /*bin*/, const Term& term) {
            return std::vector{term.as(wide.computed())};
          })[0];
  return made_bins(at, reduction.fold, bins, type, [&](const Term& bin) {
    return type.is_bool() ? bin_of(at, totals, bin) > 0 : bin_of(at, totals, bin).as(type.computed());
  });
}

}  // namespace

DataType check_bins(const Context& at, const Context& inside, const Expression& fold) {
  const Number key = lower_number(inside, fold[3]);
  if (fold.operands.size() == 4) {
    if (!key.type.enumeration && !key.type.is_bool())
      at.fail(Mistake::TypeMismatch, fold[3].span, "a state, a bool, or a key with its range",
              key.type.name(), "; write 'by KEY in 0..9'");
    return {int_type, {key.type.stored().highest() + 1}};
  }
  as_integer(inside, key, fold[3].span);
  const Operand range = lower(at, fold[4]);
  if (!std::holds_alternative<Range>(range)) mismatch(at, fold[4].span, "a range", range);
  DataType bins = length_of_domain(at, fold[4], range);
  check_size(at, bins, false, fold[4].span);
  return bins;
}

Memory reduce_by_key(const Context& at, const Reduction& reduction, const DataType& bins) {
  if (!is_parallel(at, reduction.domain)) return reduce_keys_in_order(at, reduction, bins);
  if (reduction.kind == FoldKind::Sum && reduction.type.scalar.is_real())
    return sum_reals(at, reduction, bins);
  if (!bins.open)
    return bins.shape[0] <= most_bins_to_fold_singly ? fold_bins_singly(at, reduction, bins)
                                                     : reduce_by_tally(at, reduction, bins);
  Memory totals = new_bins(at, reduction.fold, bins, reduction.type.scalar);
  const std::int64_t first_site = at.compilation->sites;
  at.emit(Op::If, {(Term(at, length_of(at, bins)) <= most_bins_to_fold_singly).value()});
  write(at, {totals}, fold_bins_singly(at, reduction, bins), reduction.fold.span, Passage::Conversion);
  at.emit(Op::Else);
  at.compilation->sites = first_site;
  write(at, {totals}, reduce_by_tally(at, reduction, bins), reduction.fold.span, Passage::Conversion);
  at.emit(Op::End);
  return totals;
}

}  // namespace gcac::sema
