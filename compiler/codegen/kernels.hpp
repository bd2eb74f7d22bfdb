#pragma once

// A writer for each strategy. Each puts one namespace of kernels into the source, and returns what the
// runtime needs to launch them. The loops themselves are in runtime/prelude.

#include <set>
#include <string>

#include "compiler/codegen/frame.hpp"
#include "runtime/engine/module.hpp"

namespace gcac::codegen {

// The source of one plan.
struct Output {
  const ir::Unit& unit;
  const strategy::Schedule& schedule;
  Target target;
  Writer writer;
  std::set<std::string> headers;  // Of runtime/prelude.

  Frame frame() const;
  // A name for the kernels of a rule: "foreach_line_12_3".
  std::string name_of(std::string_view kind, RuleId rule) const;
  // "cells" gives runtime/prelude/cells_cuda.hpp, or cells_cpu.hpp.
  void use_for_target(std::string_view stem);
};

Links links_of(const passes::Context& context, const passes::Body& body);
RulePlan write_cells(Output& output, RuleId rule);
// Of a rule that is a scan or a gather; else nothing.
std::optional<RulePlan> write_sums(Output& output, RuleId rule);
// The struct `Own`, for write_cells.
void write_bytes(Writer& code, Frame& frame, const strategy::ByteRule& rule);
Chain write_strips(Output& output, const strategy::StripChain& chain);
Chain write_exchanges(Output& output, const strategy::ExchangeChain& chain);
// After all the others. There is none for a program that is too large.
std::optional<FleetPlan> write_fleet(Output& output, const Plan& plan);

// A Load, with these texts for its operands.
std::string read_text(Frame& frame, const passes::Body& body, Value load,
                      const std::vector<std::string>& operands);

// The shortest expression for a gate in &, |, ^ and ~.
std::string formula(logic::Table table, const std::vector<std::string>& operands);

}  // namespace gcac::codegen
