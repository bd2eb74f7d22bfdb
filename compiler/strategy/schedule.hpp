#pragma once

// How a program is to run: a value from which its kernels are generated. Only properties of the IR decide it.

#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/unit.hpp"
#include "compiler/strategy/bytes.hpp"
#include "compiler/strategy/exchanges.hpp"
#include "compiler/strategy/strips.hpp"
#include "compiler/strategy/tiling.hpp"

namespace gcac::strategy {

inline constexpr const char *general = "general", *bit_planes = "bit-planes", *streamed = "streamed",
                            *exchanges = "exchanges";

struct RuleSchedule {
  passes::Body body;
  ir::Rule::Kind kind = ir::Rule::Kind::Update;
  std::int32_t line = 0;
  bool in_step = false;
  std::string strategy = general;
  std::vector<std::pair<std::string, Refusal>> refusals;  // Of the other strategies, by name.
  std::optional<StripForm> bit_fold;
  std::optional<ByteRule> on_bytes;
  std::optional<Tiling> tiling;
};

// Foreaches of the step that share their kernels. Under the general strategy each is a group by itself.
struct Group {
  std::string strategy;
  std::vector<RuleId> rules;
  double seconds = 0;  // Expected, for a step of a cell.
  std::variant<std::monostate, StripChain, ExchangeChain> chain;
  double spared_seconds = 0;  // That the folds which it makes in passing would take by themselves.
};

struct Schedule {
  passes::Context context;
  Tuning tuning;
  std::vector<RuleSchedule> rules;  // The unit's, then those that fill hidden fields.
  std::vector<Storage> storage;
  std::vector<Group> groups;  // In the order of the step.

  bool has_exact_parameters() const {
    return std::ranges::any_of(context.assumed_parameters, &ParameterRange::is_exact);
  }

  template <class Chain>
  std::vector<const Chain*> chains() const {
    std::vector<const Chain*> found;
    for (const Group& group : groups)
      if (const Chain* chain = std::get_if<Chain>(&group.chain)) found.push_back(chain);
    return found;
  }
};

// The fastest first. All but the last rely on what a loaded file or a parameter can break.
std::vector<Schedule> choose(const ir::Unit& unit, Target target, bool only_general, const Trace& trace = {},
                             const Tuning& tuning = {});

// See Module::step_ahead.
std::optional<Code> step_ahead(const ir::Unit& unit);

}  // namespace gcac::strategy
