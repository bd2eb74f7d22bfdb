#include "runtime/engine/compiled_engine.hpp"

#include <algorithm>
#include <utility>

#include "runtime/engine/chain_queue.hpp"
#include "runtime/engine/fold_results.hpp"
#include "runtime/engine/timers.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"

namespace gcac {
namespace {

using Fold = RulePlan::Fold;
using Uniforms = std::span<const std::int64_t>;

// A claim holds the number of its launch in 24 bits.
constexpr int claim_launches = 1 << 24;
// Beyond this a step takes far longer than a round trip, so only longer passes are worth a third copy.
constexpr std::size_t most_bytes_to_defer = 256 << 20;

bool has_memory(const Device& device, double bytes) {
  try {
    device.require_memory(bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

class CompiledEngine final : public Engine, public DeviceFields, public Rescheduling, private Deferring {
 public:
  CompiledEngine(const Module& module, std::shared_ptr<Device> device, ImageSource images, const State& state,
                 Split* split, const IdlePolicy& policy, std::shared_ptr<const VariantSource> variants)
      : module_(module),
        program_(module.program),
        device_(std::move(device)),
        images_(std::move(images)),
        split_(split),
        idle_policy_(policy),
        variant_source_(std::move(variants)) {
    adopt(first_plan(module, state.variables), state);
  }

  void update(RuleId id, State& state) override {
    if (!state.initialising) check_timers();
    apply(id, state);
  }

  Folded fold(RuleId rule, State& state) override {
    start_fold(rule, state);
    return results()[0];
  }

  void read(FieldId field, std::int64_t first, std::span<std::byte> cells) override {
    flush();
    (*workspace_)[field].read(first, cells);
  }

  // A GPU uses only the first copy.
  std::vector<Bits> read_copies(FieldId field, std::int64_t count) override {
    return Engine::read_copies(
        field, device_->target() == Target::Cuda ? workspace_->shape(program_[field].grid).width : count);
  }

  void write(FieldId field, std::int64_t first, std::span<const std::byte> cells) override {
    admit(field, first, cells).write(first, cells);
  }

  void read_bits(FieldId field, std::span<std::uint64_t> bits) override {
    store(field).is_one_whole_plane() ? store(field).read_bits(bits) : Engine::read_bits(field, bits);
  }

  void write_bits(FieldId field, std::span<std::uint64_t> bits) override {
    is_unchecked_ = true;
    store(field).is_one_whole_plane() ? store(field).write_bits(bits) : Engine::write_bits(field, bits);
  }

  void sample(FieldId id, const Field& /*field*/, std::int64_t /*row_cells*/, prelude::Sampling sampling,
              std::span<double> samples) override {
    flush();
    workspace_->sampler().sample((*workspace_)[id], sampling, samples);
  }

  Device& device() override { return *device_; }

  FieldStore& store(FieldId field) override {
    flush();
    workspace_->idle_tiles().forget();
    return (*workspace_)[field];
  }

  FieldStore& admit(FieldId field, std::int64_t first, std::span<const std::byte> cells) override {
    while (!store(field).accepts(first, cells)) adopt(situation_.plan + 1, configured_);
    is_unchecked_ = true;
    return store(field);
  }

  void check_timers_by(TimerCheck check) override { timer_check_ = std::move(check); }

  // An earlier plan is never taken up again, since the cells may no longer suit it.
  void reconfigure(const State& state) override {
    flush();
    const std::size_t index = first_plan(module_, state.variables, situation_.plan);
    const auto is_resized = [&](const Grid& grid) {
      return !grid.is_view && state.extents(grid) != configured_.extents(grid);
    };
    if (index != situation_.plan || std::ranges::any_of(program_.grids, is_resized))
      return adopt(index, state);
    configured_ = state;
    workspace_->renew_tables(plan(), state);
    fill_hidden_fields();
  }

  void finish() override {
    flush();
    device_->finish();
  }

  Deferring* deferring() override {
    if (device_->target() != Target::Cuda || split_ != nullptr || !module_.step_ahead) return nullptr;
    check_timers();
    const std::size_t bytes = workspace_->allocated_bytes();
    const auto observes_in_passing = [](const Chain& chain) {
      return chain.passes[0].steps > 1 && chain.strips() != nullptr && !chain.strips()->observations.empty();
    };
    if (!defers_)
      defers_ = bytes < most_bytes_to_defer ||
                (std::ranges::any_of(plan().chains, observes_in_passing) &&
                 (!(program_.can_stop() || program_.can_fail()) || has_memory(*device_, 2 * double(bytes))));
    return *defers_ ? this : nullptr;
  }

  EngineReport report() const override {
    std::int64_t pass_steps = steps_a_pass(plan());
    if (device_->target() == Target::Cpu && std::ranges::any_of(plan().rules, gains_by_wavefronts))
      pass_steps = std::max<std::int64_t>(pass_steps, cpu::Wavefront::shallowest);
    return {device_->target() == Target::Cuda ? "cuda" : "cpu",
            device_->name(),
            plan().strategies,
            compile_seconds_,
            std::int64_t(workspace_->allocated_bytes()),
            pass_steps,
            variant_ ? tuning_text(variant_->tuning) : ""};
  }

  Grids grids() {
    check_timers();
    reschedule(nullptr);
    flush();
    workspace_->idle_tiles().forget();
    return {situation_.plan, *workspace_};
  }

  const std::shared_ptr<const VariantSource>& variants() const override { return variant_source_; }
  const Situation& situation() const override { return situation_; }
  const Plan& own_plan() const override { return module_.plans.at(situation_.plan); }
  std::int64_t skipping_launches() const override { return workspace_->idle_tiles().skipping_launches(); }

  void reschedule(const std::shared_ptr<const Variant>& variant) override {
    if (variant == variant_) return;
    flush();
    const std::optional<Error> failure = failure_of([&] {
      if (variant)
        workspace_->take_up((*loaded_variants_.insert(variant).first)->plan, variant->image, configured_);
      variant_ = variant;
    });
    if (failure || !variant) workspace_->return_to(plan(), configured_);
    // A copy that deferring has made must not count against it.
    if (defers_ == false) defers_.reset();
    make_queues();
    if (failure) throw Error(*failure);
  }

 private:
  const Plan& plan() const { return variant_ ? variant_->plan : own_plan(); }

  void flush() {
    if (queue_ != nullptr) queue_->flush();
  }

  void apply(RuleId id, State& state) {
    const RulePlan& rule = plan().rules[id.index];
    if (rule.chain >= 0) {
      if (queue_ != queues_[rule.chain].get()) flush();
      queue_ = queues_[rule.chain].get();
      if (plan().chains[rule.chain].strips() == nullptr) workspace_->idle_tiles().forget();
      if (queue_->push(id, state)) return;
    }
    flush();
    if (program_[rule.grid].is_view) workspace_->create_view(rule.grid, state);
    const Uniforms uniforms = uniforms_of(rule, state);
    if (!rule.kernels.empty() && !program_[rule.grid].is_view && apply_where_active(rule, uniforms, state))
      return;
    std::vector<FieldId> in_place;
    for (const FieldWrite& write : rule.writes) {
      FieldStore& field = (*workspace_)[write.field];
      field.is_blank = false;
      if (write.in_place) in_place.push_back(write.field);
      if (write.copied) field.copy_to_next();
    }
    const bool claims = std::ranges::any_of(rule.writes, &FieldWrite::has_claims);
    launch(rule, uniforms, state, {.claim = claims ? next_claim() : 0}, in_place);
    for (const FieldWrite& write : rule.writes)
      if (!write.in_place) (*workspace_)[write.field].swap();
  }

  // Regions may overlap, so nothing is written in place. Returns false, with nothing done, if the whole grid
  // is due.
  bool apply_where_active(const RulePlan& rule, Uniforms uniforms, const State& state) {
    IdleTiles& idle = workspace_->idle_tiles();
    const Kernel& kernel = rule.kernels[0];
    const auto is_partly_written = [&](const FieldWrite& write) {
      return write.in_place && program_[write.field].length() > 1;
    };
    if (!rule.locality || state.initialising || !workspace_->has_fixed_tables(kernel) ||
        std::ranges::any_of(rule.writes, is_partly_written)) {
      idle.forget();
      return false;
    }
    const Grid& grid = program_[rule.grid];
    const prelude::Shape& shape = workspace_->shape(rule.grid);
    const LocalPass pass = {kernel,
                            uniforms,
                            rule.locality->domain,
                            grid.rank,
                            shape,
                            std::ranges::max(rule.locality->reach),
                            double(shape.width) * double(shape.rows) * rule.cost};
    if (!idle.wants(pass)) return false;
    std::vector<FieldStore*> written;
    double more_bytes = 0;
    for (const FieldWrite& write : rule.writes)
      if (FieldStore& field = (*workspace_)[write.field]; field.layers() > 0) {
        written.push_back(&field);
        more_bytes += field.has_next() ? 0 : double(field.bytes());
      }
    if (more_bytes > 0 && !has_memory(*device_, 2 * more_bytes)) {
      idle.forget();
      return false;
    }
    workspace_->upload_tables(kernel, state);
    idle.run(pass, written, [&](Region region) {
      if (rule.tile) region.across = {};
      workspace_->pace(kernel, rule.grid, region, [&](const Region& piece) {
        Dispatch dispatch = {cells_launch(rule, shape_of(extents_of(piece, grid, extents_of(shape))))};
        workspace_->launch(kernel, dispatch.over(piece), uniforms);
      });
    });
    for (FieldStore* field : written) {
      field->is_blank = false;
      field->swap();
    }
    return true;
  }

  // This part of the guard concerns two fields at once, so it waits until all are written.
  void check_timers() {
    if (!is_unchecked_) return;
    const auto is_kept = [&](const Timer& timer) {
      const bool here = timer_check_(timer, *workspace_);
      return split_ != nullptr ? split_->in_all(here) : here;
    };
    while (!std::ranges::all_of(plan().timers, is_kept)) adopt(situation_.plan + 1, configured_);
    is_unchecked_ = false;
  }

  // Takes up a plan, and moves the cells over from the one before.
  void adopt(std::size_t index, State state) {
    const Plan& next = module_.plans.at(index);
    if (split_ != nullptr)
      split_->admit(next, *device_, state);
    else
      device_->require_memory(memory_needed(program_, next, state));
    const Stopwatch watch;
    const std::string image = images_(index);
    compile_seconds_ += watch.seconds();
    auto workspace =
        std::make_unique<Workspace>(program_, next, *device_, image, state, split_, idle_policy_);
    for (const FieldId id : state_fields(program_)) {
      if (!workspace_ || (*workspace_)[id].is_blank) continue;
      const Field& field = program_[id];
      const Span own = (*workspace)[id].own_cells();
      const std::int64_t cell_bytes = field.cell_bytes(),
                         block = std::max<std::int64_t>(1, (1 << 24) / cell_bytes);
      std::vector<std::byte> cells;
      for (std::int64_t first = own.first; first < own.last; first += block) {
        cells.resize(std::min(block, own.last - first) * cell_bytes);
        (*workspace_)[id].read(first, cells);
        (*workspace)[id].write(first, cells);
      }
    }
    situation_ = {index};
    for (const Grid& grid : program_.grids)
      if (!grid.is_view) situation_.extents.push_back(state.extents(grid));
    configured_ = std::move(state);
    workspace_ = std::move(workspace);
    variant_ = nullptr;
    defers_.reset();
    make_queues();
    fill_hidden_fields();
  }

  void make_queues() {
    queue_ = nullptr;
    queues_.clear();
    for (const Chain& chain : plan().chains)
      queues_.push_back(
          chain.strips() != nullptr
              ? strip_queue(program_, chain, *device_, *workspace_)
              : exchange_queue(program_, chain, plan().rules[chain.rules[0].index], *workspace_));
  }

  // They last until the next call.
  Uniforms uniforms_of(const RulePlan& rule, State& state) {
    uniforms_.clear();
    workspace_->compute_uniforms(rule.uniforms, state, uniforms_);
    return uniforms_;
  }

  void fill_hidden_fields() {
    for (const RuleId filler : plan().fillers) apply(filler, configured_);
  }

  void launch(const RulePlan& rule, Uniforms uniforms, const State& state, const prelude::Job& job,
              std::span<const FieldId> in_place = {}) {
    if (rule.kernels.empty()) return;
    workspace_->for_each_region(rule, state, [&](std::span<const Span> spans) {
      for (const Kernel& kernel : rule.kernels) {
        workspace_->upload_tables(kernel, state);
        for (const Span span : spans)
          workspace_->pace(kernel, rule.grid, {span}, [&](const Region& piece) {
            Dispatch dispatch = {cells_launch(rule, workspace_->shape(rule.grid, piece.along)), job};
            dispatch.launch.most_parts = tally_rows(rule);
            if (rule.fold == Fold::RealSum && piece.along.first > span.first)
              dispatch.job.results += words_of(rule, {span.first, piece.along.first});
            workspace_->launch(kernel, dispatch.over(piece.along), uniforms, in_place);
          });
      }
    });
  }

  // Each part of a launch can have a row of a tally to itself.
  std::int64_t tally_rows(const RulePlan& rule) const {
    const GridId written = rule.writes.empty() ? rule.grid : program_[rule.writes[0].field].grid;
    return program_[written].is_tally ? workspace_->shape(written).height : INT64_MAX;
  }

  int next_claim() {
    if (++claim_ < claim_launches) return claim_;
    for (FieldId id{0}; id.index < std::ssize(program_.fields); ++id.index) (*workspace_)[id].forget_claims();
    return claim_ = 1;
  }

  std::int64_t words_of(const RulePlan& rule, Span span) const {
    const prelude::Shape shape = workspace_->shape(rule.grid, span);
    if (rule.fold == Fold::Histogram) return prelude::most_histogram_bins;
    return rule.fold == Fold::RealSum ? shape.rows * shape.fold_chunks : 1;
  }

  const Code& step_ahead() const override { return *module_.step_ahead; }

  void save() override {
    flush();
    workspace_->save();
  }

  void restore() override {
    if (queue_ != nullptr) queue_->clear();
    workspace_->restore();
  }

  void start_fold(RuleId id, State& state) override {
    const RulePlan& rule = plan().rules[id.index];
    if (rule.fold == Fold::OnHost) return results_.add_known(uniforms_of(rule, state)[0]);
    if (program_[rule.grid].is_view) workspace_->create_view(rule.grid, state);
    const std::size_t offset =
        results_.add(words_of(rule, workspace_->own(rule.grid)), [this, &rule](auto words) {
          return finished_fold(rule, program_[rule.grid].rank, workspace_->shape(rule.grid), split_, words);
        });
    const auto address = std::int64_t(results_.memory().address() + offset);
    if (queue_ != nullptr && queue_->fold_in_passing(id, state, address)) return;
    flush();
    launch(rule, uniforms_of(rule, state), state, {.results = reinterpret_cast<prelude::u64*>(address)});
  }

  void start_read(FieldId id, std::int64_t cell, std::int64_t element) override {
    const FieldStore& field = (*workspace_)[id];
    if (plan().storage[id.index].kind == Storage::Kind::Uniform) return results_.add_known(field.uniform);
    const std::size_t offset = results_.add(field.words_of_element(), [&field, cell](auto words) {
      return Folded{field.element_from(cell, words)};
    });
    if (queue_ != nullptr &&
        queue_->read_in_passing(id, cell, element, std::int64_t(results_.memory().address() + offset)))
      return;
    flush();
    field.copy_element(cell, element, results_.memory(), offset);
  }

  std::vector<Folded> results() override { return results_.take(); }

  const Module& module_;
  const Program& program_;
  std::shared_ptr<Device> device_;
  ImageSource images_;
  State configured_;  // For the extents and defaults.
  Split* split_;
  IdlePolicy idle_policy_;
  double compile_seconds_ = 0;

  std::shared_ptr<const VariantSource> variant_source_;
  std::set<std::shared_ptr<const Variant>> loaded_variants_;  // A workspace knows kernels by their addresses.
  std::shared_ptr<const Variant> variant_;

  Situation situation_;
  std::unique_ptr<Workspace> workspace_;
  std::vector<std::unique_ptr<ChainQueue>> queues_;  // By chain.
  ChainQueue* queue_ = nullptr;                      // The only one in which steps may wait.
  std::vector<std::int64_t> uniforms_;
  int claim_ = 0;
  bool is_unchecked_ = false;  // Cells have been written since the timers were checked.
  TimerCheck timer_check_ = [this](const Timer& timer, Workspace& cells) {
    return holds(timer, program_, cells);
  };
  std::optional<bool> defers_;

  PendingResults results_{*device_, [this] { flush(); }};
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Module& module, std::shared_ptr<Device> device, ImageSource images,
                                    const State& state, Split* split, std::optional<IdlePolicy> policy,
                                    std::shared_ptr<const VariantSource> variants) {
  if (std::shared_ptr<Device> own = device->with_own_queue()) device = std::move(own);
  if (!policy) policy = IdlePolicy::of(*device);
  return std::make_unique<CompiledEngine>(module, std::move(device), std::move(images), state, split, *policy,
                                          std::move(variants));
}

Rescheduling* rescheduling_of(Engine& engine) { return dynamic_cast<CompiledEngine*>(&engine); }

DeviceFields* device_fields(Engine& engine) { return dynamic_cast<CompiledEngine*>(&engine); }

Grids grids_of(Engine& engine) { return dynamic_cast<CompiledEngine&>(engine).grids(); }

}  // namespace gcac
