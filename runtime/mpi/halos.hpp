#pragma once

// Which cells each process owns, and which of the others' it needs for a piece of work. These are pure
// functions, so every process can work out what the others will ask of it.

#include <map>

#include "runtime/mpi/reach.hpp"

namespace gcac::mpi {

// What one process needs for a rule, or for a pass of a chain.
struct Needs {
  Spans work;  // Its own slab, and around it the cells whose links can write into it.
  Span inner;  // The part of the work that reads no other slab, if it is worth a launch of its own.
  std::map<FieldId, Spans> read;     // Must be up to date.
  std::map<FieldId, Spans> touched;  // Must have memory, whatever it holds.
};

class Halos {
 public:
  // Both must outlive it. A link with no bounded radius is an input error.
  Halos(const Program& program, const Plan& plan, const State& state, int processes);

  static Span slab(const Grid& grid, std::int64_t length, int process, int processes);
  Span slab(GridId grid, int process) const;

  Needs needs(const RulePlan& rule, int process) const;
  Needs needs(const Chain& chain, const Kernel& pass, int process) const;
  // A view may read anywhere, as it is known where when it is drawn. Too much is an input error.
  Needs needs_of_view(const RulePlan& rule, const State& now, int process) const;

 private:
  std::int64_t length(GridId grid) const;
  void check(const RulePlan& rule, const Link& link, const Reach& reach) const;
  void add(std::map<FieldId, Spans>& to, FieldId field, const Spans& more) const;
  void add_links(Needs& needs, const RulePlan& rule, const std::vector<Reach>& reaches) const;
  // Of all the reads, or all the writes, as one link that goes as far each way. None if one is not local.
  std::optional<Reach> radius(const RulePlan& rule, bool writes) const;
  Span inner(GridId grid, Span own, const Reach& radius) const;

  const Program& program_;
  const Plan& plan_;
  State state_;
  int processes_;
  std::map<const RulePlan*, std::vector<Reach>> reaches_;
};

}  // namespace gcac::mpi
