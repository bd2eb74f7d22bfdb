#pragma once

#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/engine/idle_tiles.hpp"
#include "runtime/engine/launches.hpp"
#include "runtime/engine/sampler.hpp"

namespace gcac {

template <class T>
void append_words(std::vector<std::int64_t>& words, const T& value) {
  constexpr std::size_t word_bytes = sizeof(std::int64_t);
  static_assert(sizeof value % word_bytes == 0);
  const std::size_t start = words.size();
  words.resize(start + sizeof value / word_bytes);
  std::memcpy(&words[start], &value, sizeof value);
}

// A plan's kernels and data on a device: all that a launch needs.
class Workspace : private Environment {
 public:
  Workspace(const Program& program, const Plan& plan, Device& device, const std::string& image,
            const State& state, Split* split, const IdlePolicy& policy);

  // Readies a plan with the same guard as the first, which must outlive the workspace. No work may be
  // waiting. If it throws, the plan before is still ready.
  void take_up(const Plan& plan, const std::string& image, const State& state);
  // The same for one that has been taken up before.
  void return_to(const Plan& plan, const State& state);

  FieldStore& operator[](FieldId field) { return *fields_[field.index]; }
  const prelude::Shape& shape(GridId grid) const { return shapes_[grid.index]; }
  Function& function(const Kernel& kernel) { return *loaded_.at(&kernel).function; }
  std::size_t allocated_bytes() const;
  void create_view(GridId grid, const State& state);
  // The cells of every field.
  void save();
  void restore();

  // The cells of a span, as if they were a grid.
  prelude::Shape shape(GridId grid, Span span) const;
  Span own(GridId grid) const;
  bool is_split() const { return split_ != nullptr; }
  // As in Split, or else in one launch over the whole grid.
  void for_each_region(const RulePlan& rule, const State& state, const Split::Launcher& launch);
  void for_each_region(const Chain& chain, GridId grid, const Kernel& pass, const Split::Launcher& launch);
  // Calls `launch` for the region; or, under a watchdog, for pieces of it that are short enough.
  template <class LaunchRegion>
  void pace(const Kernel& kernel, GridId grid, const Region& region, const LaunchRegion& launch) {
    if (!device_.has_watchdog()) return launch(region);
    pacer(kernel).run(work_of(grid, region), [&](std::int64_t first, std::int64_t last) {
      launch(Region{{first, last}, region.across});
    });
  }

  Sampler& sampler() { return sampler_; }
  IdleTiles& idle_tiles() { return idle_tiles_; }
  // Whether the kernel's results follow from the cells and its uniforms alone.
  bool has_fixed_tables(const Kernel& kernel) const;

  // Appends the results of a rule's host code.
  void compute_uniforms(const Code& code, State& state, std::vector<std::int64_t>& words);
  // After a change of parameters.
  void renew_tables(const Plan& plan, const State& state);
  // Brings the kernel's tables up to date. Launches that were put off must not need the old ones.
  void upload_tables(const Kernel& kernel, const State& state);
  // An Output is the field's next copy, unless the field is one of `in_place`.
  void append_arguments(const Kernel& kernel, std::vector<std::int64_t>& words,
                        std::span<const FieldId> in_place = {});
  void launch(const Kernel& kernel, const Dispatch& dispatch, std::span<const std::int64_t> steps,
              std::span<const FieldId> in_place = {});

 private:
  // Memory that the host fills, and that changes seldom.
  struct Uploaded {
    std::vector<std::int64_t> values;
    std::unique_ptr<Memory> memory;
    bool is_stale = true;
  };
  struct Loaded {
    std::unique_ptr<Function> function;
    Uploaded steps;
    std::optional<Pacer> pacer;
  };

  Bits perform(const Instruction& instruction, std::span<const Bits> operands) override;
  void load_kernels(const Plan& plan, const Library& library);
  void add_second_copies(const Plan& plan);
  Pacer& pacer(const Kernel& kernel);
  Pacer::Work work_of(GridId grid, const Region& region) const;
  bool may_change(std::int32_t table) const;
  void create(FieldId field, const std::vector<Bits>& initial);
  void compute_tables(const Plan& plan, State state);
  void upload(Uploaded& to, std::span<const std::int64_t> values, const ScalarType& type);

  const Program& program_;
  Device& device_;
  Split* split_;
  std::unique_ptr<Library> library_;
  std::map<const Plan*, std::unique_ptr<Library>> other_libraries_;
  std::unique_ptr<Function> comparison_, sampling_;
  IdleTiles idle_tiles_;
  Sampler sampler_;
  std::vector<prelude::Shape> shapes_;
  std::vector<std::unique_ptr<FieldStore>> fields_;
  std::map<const Kernel*, Loaded> loaded_;
  std::map<const Code*, Machine> machines_;
  std::map<std::int32_t, Uploaded> tables_;
  std::vector<std::int64_t> arguments_;
};

// The device memory that a plan's grids take at this size, or a process's slabs of them.
double memory_needed(const Program& program, const Plan& plan, const State& state,
                     const Split* split = nullptr);

}  // namespace gcac
