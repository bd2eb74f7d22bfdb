#include "runtime/engine/batch_kernel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "runtime/engine/workspace.hpp"
#include "runtime/prelude/step_range.hpp"
#include "runtime/support/numbers.hpp"
#include "runtime/support/progress.hpp"

namespace gcac {
namespace {

using Member = BatchKernel::Member;

// A block counts its cells in 32 bits. One multiprocessor would be far too slow for this many anyway.
constexpr double most_cells_in_block = 1 << 24;
// Enough that most launches need not wait for the driver to allocate.
constexpr std::size_t first_buffer_words = 1 << 17;

// One run's part of a launch, as compiler/codegen/batch_kernel.cpp declares it.
class Record {
 public:
  Record(const Module& module, Member& member)
      : program_(module.program),
        member_(member),
        state_(member.simulation->state()),
        grids_(grids_of(member.simulation->engine())),
        plan_(module.plans[grids_.plan]),
        batch_(plan_.batch.value()) {}

  std::int64_t row_words() const {
    const std::int64_t rows = 1 + (member_.every > 0 ? divide_up(member_.steps, member_.every) : 0);
    return rows * (1 + batch_.columns);
  }

  // For ThreadBlock::add_in_pairs.
  std::int64_t scratch_words() const {
    std::int64_t words = 0;
    for (const RulePlan& rule : plan_.rules)
      if (const prelude::Shape& shape = grids_.workspace.shape(rule.grid);
          rule.fold == RulePlan::Fold::RealSum)
        words = std::max<std::int64_t>(words, 2 * shape.rows * shape.packets);
    return words;
  }

  // Returns the shared memory that its fields take.
  std::size_t write(std::vector<Bits>& words, const Blocks& blocks, std::int64_t rows, std::int64_t scratch) {
    Workspace& workspace = grids_.workspace;
    if (program_.can_fail()) workspace.save();
    workspace.append_arguments(batch_.kernel, words);
    append_words(words, prelude::Job());
    words.insert(words.end(), member_.constants.begin(), member_.constants.end());
    for (const RuleId id : batch_.rules) {
      const RulePlan& rule = plan_.rules[id.index];
      prelude::Job job = block_job(program_, plan_, rule, workspace.shape(rule.grid), blocks.threads / 32);
      job.results = reinterpret_cast<prelude::u64*>(scratch);
      append_words(words, job);
    }
    range_at_ = words.size();
    const std::int64_t every = member_.every, generation = state_.generation;
    append_words(words, prelude::StepRange{.generation = generation,
                                           .next_row = every > 0 ? (generation / every + 1) * every : -1,
                                           .rows = reinterpret_cast<prelude::i64*>(rows),
                                           .target = generation + member_.steps,
                                           .every = every,
                                           .last = member_.last});
    const auto shared = std::size_t(shared_bytes_needed(program_, plan_, state_));
    const bool moves_in = double(shared) <= blocks.shared_bytes;
    for (const FieldId field : batch_.fields)
      if (plan_.storage[field.index].kind == Storage::Kind::Uniform)
        words.push_back(workspace[field].uniform);
      else
        words.push_back(moves_in ? Bits(workspace[field].current().size()) : 0);
    for (const VariableId id : batch_.variables) write_variable(words, program_[id], state_[id]);
    rows_at_ = rows;
    return moves_in ? shared : 0;
  }

  // `rows` were downloaded from the address `rows_start`. Returns false if the run failed, and puts it back.
  bool read(std::span<const Bits> words, std::span<const Bits> rows, std::int64_t rows_start) {
    prelude::StepRange range;
    std::memcpy(&range, &words[range_at_], sizeof range);
    if (range.ending == prelude::Ending::Failure) {
      grids_.workspace.restore();
      return false;
    }
    state_.generation = range.generation;
    state_.ordinal = range.ordinal;
    state_.stopped = range.ending == prelude::Ending::Stop;
    const Bits* word = &words[range_at_] + sizeof range / sizeof(Bits);
    for (const FieldId field : batch_.fields) {
      if (plan_.storage[field.index].kind == Storage::Kind::Uniform)
        grids_.workspace[field].uniform = *word;
      else if (*word != 0)
        grids_.workspace[field].swap();
      ++word;
    }
    for (const VariableId id : batch_.variables) word += read_variable(word, program_[id], state_[id]);

    const auto place = [&](std::int64_t address) {
      return rows.data() + (address - rows_start) / sizeof(Bits);
    };
    const std::int64_t width = 1 + batch_.columns;
    const Bits* const end = place(reinterpret_cast<std::int64_t>(range.rows));
    member_.rows.reserve((end - place(rows_at_)) / width);
    for (const Bits* row = place(rows_at_); row != end; row += width)
      member_.rows.push_back({*row, {row + 1, row + width}});
    return true;
  }

 private:
  // An array is a table that rules can read, and so has its stored type.
  static ScalarType type_in_record(const Variable& variable) {
    return variable.shape.empty() ? ScalarType() : variable.type;
  }
  static std::int64_t words_of(const Variable& variable) {
    return divide_up(variable.length() * type_in_record(variable).bytes(), sizeof(Bits));
  }

  static void write_variable(std::vector<Bits>& words, const Variable& variable,
                             std::span<const Bits> values) {
    const std::size_t start = words.size();
    words.resize(start + words_of(variable));
    const ScalarType type = type_in_record(variable);
    for (std::size_t n = 0; n < values.size(); ++n)
      type.store(reinterpret_cast<std::byte*>(&words[start]) + n * type.bytes(), values[n]);
  }

  static std::int64_t read_variable(const Bits* words, const Variable& variable, std::span<Bits> values) {
    const ScalarType type = type_in_record(variable);
    for (std::size_t n = 0; n < values.size(); ++n)
      values[n] = type.load(reinterpret_cast<const std::byte*>(words) + n * type.bytes());
    return words_of(variable);
  }

  const Program& program_;
  Member& member_;
  State& state_;
  Grids grids_;
  const Plan& plan_;
  const BatchPlan& batch_;
  std::size_t range_at_ = 0;
  std::int64_t rows_at_ = 0;
};

void advance_by_launches(Member& member) {
  Simulation& simulation = *member.simulation;
  member.rows.clear();
  simulation.advance(simulation.state().generation + member.steps, member.every,
                     [&](const Row& row) { member.rows.push_back(row); });
  simulation.engine().finish();
}

}  // namespace

BatchKernel::BatchKernel(const Module& module, std::shared_ptr<Device> device, ImageSource images)
    : module_(module), device_(std::move(device)), images_(std::move(images)), loaded_(module.plans.size()) {}

Forecast BatchKernel::forecast(std::size_t plan, const State& state, std::int64_t every) const {
  const bool fits = std::ranges::all_of(module_.program.grids, [&](const Grid& grid) {
    const auto [width, height, depth] = state.extents(grid);
    return grid.is_view || double(width) * double(height) * double(depth) <= most_cells_in_block;
  });
  if (!fits || !module_.plans[plan].batch) return {HUGE_VAL, HUGE_VAL, 0};
  return StepModel(module_, module_.plans[plan], state, every, device_->shared_bytes()).forecast();
}

bool BatchKernel::pays(std::span<const Forecast> runs) const {
  constexpr double least_seconds_saved = 0.004;
  return share_out(runs, device_->processors()).seconds_saved >= least_seconds_saved;
}

double BatchKernel::bytes_needed(const State& state) const {
  // Whichever plan it comes to, and a third copy to go back to.
  double bytes = 0;
  for (const Plan& plan : module_.plans)
    bytes = std::max(bytes, 1.5 * memory_needed(module_.program, plan, state));
  for (const std::vector<Bits>& variable : state.variables) bytes += double(variable.size() * sizeof(Bits));
  return bytes;
}

void BatchKernel::start_compiling() {
  Loaded& first = loaded_[0];
  if (!first.function && !first.image.valid()) first.image = std::async(std::launch::async, images_, 0);
}

Function& BatchKernel::function(std::size_t plan) {
  Loaded& loaded = loaded_[plan];
  if (loaded.function) return *loaded.function;
  const Stopwatch watch;
  const std::string image = loaded.image.valid() ? loaded.image.get() : images_(plan);
  compile_seconds_ += watch.seconds();
  loaded.library = device_->load(image);
  loaded.function = loaded.library->function(module_.plans[plan].batch.value().kernel.name);
  return *loaded.function;
}

BatchKernel::Member BatchKernel::admit(Simulation& simulation, std::int64_t every, std::int64_t last) {
  State& state = simulation.state();
  const Grids grids = grids_of(simulation.engine());
  Member member{&simulation, every, last, forecast(grids.plan, state, every)};
  const std::optional<BatchPlan>& batch = module_.plans[grids.plan].batch;
  if (!batch) return member;
  function(grids.plan);
  for (std::unique_ptr<Memory>* memory : {&records_, &rows_, &scratch_})
    at_least(*memory, first_buffer_words);
  grids.workspace.upload_tables(batch->kernel, state);
  grids.workspace.compute_uniforms(batch->constants, state, member.constants);
  member.constants.resize(batch->kernel.step_words);
  return member;
}

std::int64_t BatchKernel::advance(std::span<Member* const> members) {
  std::vector<Forecast> forecasts;
  forecasts.reserve(members.size());
  for (const Member* member : members) forecasts.push_back(member->step.times(double(member->steps)));
  const double longest = share_out(forecasts, device_->processors()).longest_alone;
  std::vector<std::vector<Member*>> by_plan(module_.plans.size());
  for (std::size_t n = 0; n < members.size(); ++n)
    if (Simulation& simulation = *members[n]->simulation;
        forecasts[n].alone <= longest && !simulation.failure())
      by_plan[grids_of(simulation.engine()).plan].push_back(members[n]);
    else
      advance_by_launches(*members[n]);
  std::int64_t in_blocks = 0;
  for (std::size_t plan = 0; plan < by_plan.size(); ++plan) {
    if (!by_plan[plan].empty()) launch(by_plan[plan], blocks_for(plan, by_plan[plan]));
    in_blocks += std::ssize(by_plan[plan]);
  }
  return in_blocks;
}

Memory& BatchKernel::at_least(std::unique_ptr<Memory>& memory, std::size_t words) {
  const std::size_t size = std::bit_ceil(words) * sizeof(Bits);
  if (!memory || memory->size() < size) memory = device_->allocate(size);
  return *memory;
}

Blocks BatchKernel::blocks_for(std::size_t plan, std::span<Member* const> members) const {
  const Member& largest =
      *std::ranges::max(members, {}, [](const Member* member) { return member->step.crowded; });
  return StepModel(module_, module_.plans[plan], largest.simulation->state(), largest.every,
                   device_->shared_bytes())
      .blocks_for(std::ssize(members), device_->processors());
}

void BatchKernel::launch(std::span<Member* const> members, const Blocks& blocks) {
  std::vector<Record> records;
  records.reserve(members.size());
  std::size_t row_words = 0, scratch_words = 0;
  for (Member* member : members) {
    member->rows.clear();
    const Record& record = records.emplace_back(module_, *member);
    row_words += record.row_words();
    scratch_words += record.scratch_words();
  }

  std::vector<Bits> words, rows(row_words);
  std::int64_t next_rows = at_least(rows_, row_words).address(),
               next_scratch = at_least(scratch_, scratch_words).address();
  Launch launch{{std::ssize(members), 1, 1}, {blocks.threads, 1}};
  for (Record& record : records) {
    launch.shared_bytes = std::max(launch.shared_bytes, record.write(words, blocks, next_rows, next_scratch));
    next_rows += record.row_words() * std::int64_t(sizeof(Bits));
    next_scratch += record.scratch_words() * std::int64_t(sizeof(Bits));
  }
  at_least(records_, words.size()).upload(0, std::as_bytes(std::span(words)));
  function(grids_of(members[0]->simulation->engine()).plan).launch(launch, std::array{records_->address()});
  records_->download(0, std::as_writable_bytes(std::span(words)));
  rows_->download(0, std::as_writable_bytes(std::span(rows)));
  // A block cannot tell where a check failed, so such a run takes its steps again.
  for (std::size_t n = 0; n < members.size(); ++n)
    if (!records[n].read(words, rows, rows_->address())) advance_by_launches(*members[n]);
}

}  // namespace gcac
