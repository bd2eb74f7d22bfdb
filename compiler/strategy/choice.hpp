#pragma once

// Which strategy each rule takes. Only properties of the IR decide.

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/unit.hpp"
#include "compiler/strategy/bytes.hpp"
#include "compiler/strategy/exchanges.hpp"
#include "compiler/strategy/strips.hpp"

namespace gcac::strategy {

inline constexpr const char *general = "general", *bit_planes = "bit-planes", *streamed = "streamed",
                            *exchanges = "exchanges";

struct RuleChoice {
  passes::Body body;
  ir::Rule::Kind kind = ir::Rule::Kind::Update;
  std::int32_t line = 0;
  bool in_step = false;
  std::string strategy = general;
  std::vector<std::pair<std::string, Refusal>> refusals;  // Of the faster strategies, by name.
  std::optional<std::pair<passes::Body, BitRule>> bit_fold;
  std::optional<ByteRule> on_bytes;
};

// All that a Plan is generated from.
struct Choice {
  passes::Context context;
  std::vector<RuleChoice> rules;  // The unit's, then those that fill hidden fields.
  std::vector<Storage> storage;
  std::vector<StripChain> strip_chains;
  std::vector<ExchangeChain> exchange_chains;
};

// The first may rely on invariants that a loaded file can break. The last relies on none.
std::vector<Choice> choose(const ir::Unit& unit, Target target, bool only_general);

// See Module::step_ahead.
std::optional<Code> step_ahead(const ir::Unit& unit);

}  // namespace gcac::strategy
