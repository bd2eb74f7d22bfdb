#pragma once

// Built-ins that are formulas in other operations, so that they have the same bits wherever those do.

#include "compiler/sema/term.hpp"

namespace gcac::sema {

// elementary.cpp. Each takes reals of one type, and computes in it.

using Formula = Term (*)(const Context& at, const std::vector<Term>& arguments);

Term arc_sine(const Context& at, const std::vector<Term>& arguments);
Term arc_cosine(const Context& at, const std::vector<Term>& arguments);
Term arc_tangent(const Context& at, const std::vector<Term>& arguments);
Term hypotenuse(const Context& at, const std::vector<Term>& arguments);
Term hyperbolic_sine(const Context& at, const std::vector<Term>& arguments);
Term hyperbolic_cosine(const Context& at, const std::vector<Term>& arguments);
Term logarithm10(const Context& at, const std::vector<Term>& arguments);
Term error_function(const Context& at, const std::vector<Term>& arguments);

// distributions.cpp; see docs/random.md. Each gives an integer, and takes its reals as f64.

Term draw_weighted(const Context& at, Value stream, const Memory& weights);
Term draw_poisson(const Context& at, Value stream, const Term& mean);
Term draw_binomial(const Context& at, Value stream, const Term& trials, const Term& probability);

}  // namespace gcac::sema
