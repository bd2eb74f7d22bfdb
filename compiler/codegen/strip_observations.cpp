#include "compiler/codegen/strip_observations.hpp"

namespace gcac::codegen {
namespace {

using strategy::StripChain;

const passes::Body& body_of_fold(const StripChain& chain, std::size_t fold) {
  return chain.inner.bodies[chain.rules.size() + fold];
}

std::string total_type(const KernelSignature& signature, const StripChain& chain, RuleId rule,
                       std::size_t fold) {
  using Kind = ir::Rule::Kind;
  const Kind kind = signature.schedule().rules[rule.index].kind;
  if (kind == Kind::Sum) return "SumInPassing";
  return formatted("ExtremeInPassing<{}, {}>",
                   kind == Kind::Any || kind == Kind::All ? "i32" : term_type(chain, fold),
                   kind == Kind::Min || kind == Kind::All);
}

void write_terms(Writer& observe, const StripChain& chain, std::size_t fold) {
  const passes::Body& body = body_of_fold(chain, fold);
  const std::size_t bits = chain.inner.terms[fold].size();
  for (std::size_t bit = 0; bit < bits; ++bit) {
    const bool is_sign = bit + 1 == bits && body.of(body.code.results[0]).range.low < 0;
    const std::string weight = chain.as_bits ? formatted(", {}{}", is_sign ? "-" : "", 1 << bit) : "";
    observe.line("add_terms(totals.fold_{}, state.{}, strip, position{});", fold, term_name(fold, bit),
                 weight);
  }
}

void write_read(Writer& observe, KernelSignature& signature, const StripChain& chain, const Observation& read,
                const std::string& result) {
  const std::string x = signature.slot("x"), y = signature.slot("y"), z = signature.slot("z");
  const int planes = chain.as_bits ? signature.schedule().storage[read.field.index].bits : 1;
  for (int bit = 0; bit < planes; ++bit)
    observe.line("record<{}>(state.{}, strip, position, {}, {}, {}, {}, {});",
                 chain.as_bits ? "u32" : stored_type(signature.context().program[read.field].type),
                 layer_name(signature, {read.field, int(read.element) * planes + bit}), x, y, z, result, bit);
}

}  // namespace

std::string layer_name(KernelSignature& signature, const strategy::Layer& layer) {
  return formatted("{}_{}", signature.field_name(layer.field), layer.index);
}

std::string term_name(std::size_t fold, std::size_t bit) { return formatted("term{}_bit{}", fold, bit); }

std::string term_type(const StripChain& chain, std::size_t fold) {
  const passes::Body& body = body_of_fold(chain, fold);
  const Value term = body.code.results[0];
  return chain.as_bits ? "Word" : value_type(body[term].type, body.of(term).range);
}

std::vector<int> hosts_of_bodies(const StripChain& chain) {
  std::vector<int> hosts;
  for (std::size_t n = 0; n < chain.rules.size() + chain.observations.size(); ++n)
    if (n < chain.rules.size() || chain.observations[n - chain.rules.size()].fold) hosts.push_back(int(n));
  return hosts;
}

void write_observations(Writer& code, KernelSignature& signature, const StripChain& chain) {
  code.line("static constexpr bool observes = {};", !chain.observations.empty());
  if (chain.observations.empty()) return code.line("struct Totals {{}};");
  Writer observe, report;
  code.open("struct Totals");
  std::size_t fold = 0;
  for (int host = int(chain.rules.size()); const Observation& observation : chain.observations) {
    signature.use_rule(host++);
    const std::string result = signature.slot("result");
    if (!observation.fold) {
      write_read(observe, signature, chain, observation, result);
      continue;
    }
    code.line("{} fold_{};", total_type(signature, chain, observation.fold, fold), fold);
    write_terms(observe, chain, fold);
    report.line("totals.fold_{}.report({});", fold++, result);
  }
  code.close(";");
  code.open(
      "static GCAC_INLINE void observe(Totals& totals, const State& state, const Uniforms& u, const auto& "
      "strip, i32 position)");
  code.append(observe);
  code.close();
  code.open("static GCAC_INLINE void report(const Totals& totals, const Uniforms& u)");
  code.append(report);
  code.close();
}

}  // namespace gcac::codegen
