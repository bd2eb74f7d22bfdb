#pragma once

#include <map>
#include <optional>

#include "runtime/mpi/halo_transport.hpp"
#include "runtime/mpi/halos.hpp"

namespace gcac::mpi {

// Keeps this process's halos up to date. One is fetched when a launch needs it and its field has changed, and
// the inner part of the slab is computed while it is on its way.
class Slabs final : public Split {
 public:
  // Both must outlive it.
  Slabs(World& world, const Program& program);

  Span own(const Grid& grid, std::int64_t length) const override;
  void admit(const Plan& plan, Device& device, const State& state) override;
  void for_each_region(Workspace& workspace, const RulePlan& rule, const State& state,
                       const Launcher& launch) override;
  void for_each_region(Workspace& workspace, const Chain& chain, const Kernel& pass,
                       const Launcher& launch) override;
  std::vector<Bits> gather(std::vector<Bits> words) override;
  bool in_all(bool holds) override;

  // For writes that are no launch's.
  void note_change(FieldId field) { ++versions_[field.index]; }
  // Of this process's slabs.
  double bytes() const { return bytes_; }

 private:
  // The spans that go to each process, or that come from each.
  using Traffic = std::map<int, Spans>;
  struct Halo {
    Traffic out, in;
    std::int64_t version = 0;  // Of the field, when the halo was last fetched.
  };
  struct Schedule {
    Spans work;
    Span inner;
    std::map<FieldId, Halo> halos;
  };

  Schedule schedule(Workspace& workspace, const std::function<Needs(int process)>& needs_of) const;
  void run(Workspace& workspace, Schedule& schedule, const Launcher& launch);

  World& world_;
  const Program& program_;
  std::optional<HaloTransport> transport_;
  std::optional<Halos> halos_;
  double bytes_ = 0;
  std::map<const void*, Schedule> schedules_;  // By rule or pass.
  std::vector<std::int64_t> versions_;         // By field.
};

}  // namespace gcac::mpi
