#pragma once

// A writer for each strategy. Each puts one namespace of kernels into the source, and returns what the
// runtime needs to launch them. The loops themselves are in runtime/prelude.

#include <map>
#include <set>
#include <string>

#include "compiler/codegen/kernel_signature.hpp"
#include "runtime/engine/module.hpp"

namespace gcac::codegen {

// The source of one plan.
struct Output {
  const ir::Unit& unit;
  const strategy::Schedule& schedule;
  Target target;
  Writer writer;
  std::set<std::string> headers;                     // Of runtime/prelude.
  std::map<std::string, std::string> names_by_text;  // Of the namespaces that were written.
  std::map<std::string, std::string> stand_ins;      // For each that was not, the equal one.

  KernelSignature signature() const;
  // A name for the kernels of a rule: "foreach_3_on_line_12".
  std::string name_of(std::string_view kind, RuleId rule) const;
  // Writes a namespace of kernels, unless an equal one is there, as when a procedure takes several grids.
  void add(const KernelSignature& signature, const std::string& name, const Writer& code);
  // "cells" gives runtime/prelude/cells_cuda.hpp, or cells_cpu.hpp.
  void use_for_target(std::string_view stem);
};

Links links_of(const passes::Context& context, const passes::Body& body);
// A tile stages all its rows, whether or not the parameters let a link reach them.
void add_staged_links(Links& links, const passes::Context& context, const strategy::RuleSchedule& rule);
RulePlan write_cells(Output& output, RuleId rule);
// Of a rule that is a scan or a gather; else nothing.
std::optional<RulePlan> write_sums(Output& output, RuleId rule);
// What one of a rule's general kernels does with a cell.
struct CellFunction {
  std::string title;         // Of its struct.
  std::vector<Value> roots;  // Its effects, or a fold's term.
  bool claims = false;       // Its link writes only claim their cells.
};
// That struct on a CPU.
void write_vectors(Writer& code, Output& output, KernelSignature& signature, const passes::Body& body,
                   const CellFunction& function);
// The struct `Tiles`, which does a rule's own assignments on a GPU.
void write_tiles(Writer& code, KernelSignature& signature, const passes::Body& body,
                 const strategy::Tiling& tiling, const std::vector<Value>& stores);
// The struct `Own`, for write_cells.
void write_bytes(Writer& code, KernelSignature& signature, const strategy::ByteRule& rule);
Chain write_strips(Output& output, const strategy::StripChain& chain);
Chain write_exchanges(Output& output, const strategy::ExchangeChain& chain);
// After all the others. There is none for a program that is too large.
std::optional<BatchPlan> write_batch(Output& output, const Plan& plan);

// A Load, with these texts for its operands.
std::string read_text(KernelSignature& signature, const passes::Body& body, Value load,
                      const std::vector<std::string>& operands);

// A LinkWrite likewise, by the cell at `place`: its row and its x.
std::string link_write_text(KernelSignature& signature, const passes::Body& body, Value write,
                            const std::vector<std::string>& operands, bool claims, const std::string& place);

// The shortest expression for a gate in &, |, ^ and ~.
std::string formula(logic::Table table, const std::vector<std::string>& operands);

}  // namespace gcac::codegen
