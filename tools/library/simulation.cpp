#include <filesystem>

#include "runtime/arrays/field_arrays.hpp"
#include "runtime/recording/outputs.hpp"
#include "runtime/recording/recording.hpp"
#include "runtime/render/painter.hpp"
#include "runtime/simulation/checkpoint.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/simulation/window.hpp"
#include "runtime/support/files.hpp"
#include "tools/library/call.hpp"
#include "tools/library/program.hpp"
#include "tools/library/values.hpp"

namespace gcac::api {
namespace {

// Short calls leave up to this much work with the engine, so that they share passes and wait for no GPU.
constexpr double unwaited_seconds = 1e-3;

run::PictureOptions checked(const PictureOptions& options) {
  using Most = run::PictureOptions;
  run::PictureOptions pictures = {
      .frames_per_second =
          within("the frames a second", options.frames_per_second, 1, Most::most_frames_per_second)};
  if (options.longest_side)
    pictures.longest_side = within("the longest side", *options.longest_side, 1, Most::most_side);
  if (options.zoom) pictures.zoom = within("the zoom", *options.zoom, 1, Most::most_zoom);
  if (options.slice) pictures.slice = within("the slice", *options.slice, 0, max_extent);
  if (!options.range) return pictures;
  const auto [low, high] = *options.range;
  if (!std::isfinite(high - low) || low >= high)
    throw call_error("a range needs two finite ends, the lower first");
  pictures.range = {low, high};
  return pictures;
}

}  // namespace

// What is started and ended within a call, since it may hold a GPU's memory and code.
struct Started {
  Started(run::Runnable compiled, const run::Start& start)
      : runnable(std::move(compiled)),
        simulation(*runnable.program, start.state, runnable.make_engine),
        arrays(simulation),
        stepper(simulation, unwaited_seconds) {
    start.fill(simulation);
  }

  run::Runnable runnable;
  gcac::Simulation simulation;
  run::FieldArrays arrays;
  run::Stepper stepper;
  std::optional<run::Loan> loan;
};

struct Simulation::Impl {
  Impl(Program started_program, const Setup& setup)
      : program(std::move(started_program)), context(setup.context) {
    Call(context).perform(context.backend != "cpu", [&] {
      run::SweepOptions options = program.impl().options_for(setup);
      // A pattern gets all the room that a run of the command line can have.
      if (options.resume.empty()) options.steps = max_generation;
      run::Runnable runnable = program.impl().runnable_for(options, context);
      const run::Start start = run::start_of(*runnable.program, options);
      started = std::make_unique<Started>(std::move(runnable), start);
      gpu = started->arrays.gpu();
      for (const run::NamedFile& input : options.inputs)
        if (!input.in_memory) sources.push_back(real_path(split_part(input.path).file));
      if (std::filesystem::exists(program.impl().source.source.name))
        sources.push_back(real_path(program.impl().source.source.name));
    });
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() {
    // Work that was left with the engine may still be done now.
    failure_of([&] {
      Call(Context()).perform(gpu.has_value(), [&] {
        if (gpu) failure_of([&] { cuda::Device(*gpu).activate(); });
        started.reset();
      });
    });
  }

  std::unique_lock<std::recursive_timed_mutex> wait_for_turn() {
    std::unique_lock lock(mutex, std::try_to_lock);
    while (!lock && !lock.try_lock_for(std::chrono::milliseconds(20))) end_if_interrupted();
    return lock;
  }

  // For what leaves the grids alone, and so may be asked at any time.
  template <class Look>
  auto look(const Look& at) {
    decltype(at(started->simulation)) result;
    Call(context).perform(false, [&] {
      const std::unique_lock turn = wait_for_turn();
      result = at(started->simulation);
    });
    return result;
  }

  void perform(const std::function<void(gcac::Simulation&)>& work, bool ends_loan = false) {
    Call(context).perform(gpu.has_value(), [&] {
      const std::unique_lock turn = wait_for_turn();
      // Only this thread can be here twice, by way of `should_stop`.
      if (is_busy) throw call_error("the simulation is in the middle of another call");
      if (started->loan && !ends_loan)
        throw call_error("field {} is lent, and the simulation waits until it is back",
                         started->simulation.program()[started->loan->field].name);
      is_busy = true;
      const std::unique_ptr<bool, void (*)(bool*)> until_the_end(&is_busy, [](bool* busy) { *busy = false; });
      work(started->simulation);
    });
  }

  FieldId field(const std::string& name) const { return program.impl().field_named(name); }

  FieldId field_as_array(const std::string& name) const {
    const FieldId id = field(name);
    run::warn_of_cells_outside(started->simulation, "the array of " + started->simulation.program()[id].name);
    return id;
  }

  std::int64_t generation_after(std::int64_t steps) const {
    return started->simulation.state().generation + within("the number of steps", steps, 0, max_generation);
  }

  void take_steps(run::Recording& recording, std::int64_t every, std::int64_t last,
                  bool may_batch = true) const {
    run::Supervisor nobody;
    started->stepper.prepare(may_batch ? started->runnable.batch_kernel.get() : nullptr, every, last);
    recording.take_steps(started->stepper, nobody);
  }

  // It waits for no turn, so that an ended loan can be dropped while another thread steps.
  bool is_lending(std::int64_t loan) const { return open_loan == loan; }

  Program program;
  Context context;
  std::recursive_timed_mutex mutex;
  bool is_busy = false;
  std::unique_ptr<Started> started;
  std::optional<int> gpu;
  std::vector<std::string> sources;  // The files that it began from, which no output may replace.
  std::int64_t loans = 0;            // So far.
  std::atomic<std::int64_t> open_loan = 0;
};

Simulation::Simulation(const Program& program, const Setup& setup)
    : impl_(std::make_shared<Impl>(program, setup)) {}

std::int64_t Simulation::generation() const {
  return impl_->look([](gcac::Simulation& simulation) { return simulation.state().generation; });
}

bool Simulation::stopped() const {
  return impl_->look([](gcac::Simulation& simulation) { return simulation.state().stopped; });
}

std::int64_t Simulation::seed() const {
  return impl_->look([](gcac::Simulation& simulation) { return simulation.state().seed; });
}

std::string Simulation::backend() const {
  return impl_->look([](gcac::Simulation& simulation) { return simulation.engine().report().backend; });
}

std::optional<int> Simulation::gpu() const { return impl_->gpu; }

std::vector<std::string> Simulation::strategies() const {
  return impl_->look([](gcac::Simulation& simulation) { return simulation.engine().report().strategies; });
}

void Simulation::step(std::int64_t steps) {
  impl_->perform([&](gcac::Simulation& simulation) {
    const std::int64_t last = impl_->generation_after(steps);
    run::Recording recording(simulation, {}, 0, last, {});
    impl_->take_steps(recording, 0, last);
    recording.pause();
  });
}

Table Simulation::run(const RunOptions& options) {
  Table table;
  impl_->perform([&](gcac::Simulation& simulation) {
    const gcac::Program& program = simulation.program();
    const std::int64_t last = !options.steps && (program.can_stop() || options.until_periodic)
                                  ? run::never
                                  : impl_->generation_after(options.steps.value_or(run::default_steps));
    run::RunOptions files;
    files.quiet = true;
    files.every = within("every", options.every, 0, max_generation);
    files.crops_patterns = options.crop;
    files.pictures = checked(options.pictures);
    for (const auto& [name, path] : options.outputs) {
      impl_->program.impl().require_subject(name);
      files.outputs.push_back({name, path});
    }
    if (!files.outputs.empty())
      for (const std::string& source : impl_->sources) protect_input(source);
    run::Recorders recorders;
    run::add_outputs(program, simulation.state(), files, last, recorders);
    std::vector<Column> observed = columns_of(program, simulation.state());
    const auto finder =
        options.until_periodic ? run::period_finder(program, options.average_after.has_value()) : nullptr;
    if (finder) observed = finder->columns_after(observed);
    Columns columns(options.average_after ? run::Averages::columns_for(observed) : observed);
    run::Listener listener = {.rows = [&](const std::vector<Row>& rows) { columns.add(rows); }};
    if (finder) {
      recorders.push_back(finder);
      listener = run::with_period(*finder, simulation, listener);
    }
    std::optional<run::Averages> averages;
    std::int64_t every = files.every;
    if (options.average_after) {
      every = std::max<std::int64_t>(every, 1);
      const run::Averaging averaging = {impl_->generation_after(*options.average_after), every};
      run::refuse_empty_averages(averaging, last);
      listener = run::averaged(averages.emplace(averaging, observed), listener);
    }
    run::Recording recording(simulation, std::move(recorders), every, last, listener);
    impl_->take_steps(recording, every, last, !finder);
    recording.end();
    if (averages) columns.add({averages->result(simulation.state().generation, "")});
    table = columns.table();
  });
  return table;
}

Values Simulation::observe() {
  Values values;
  impl_->perform([&](gcac::Simulation& simulation) {
    const std::vector<Column> columns = columns_of(simulation.program(), simulation.state());
    const Row row = simulation.observe();
    for (std::size_t n = 0; n < row.values.size(); ++n)
      values.emplace_back(columns[n].name, value_of(columns[n].type, row.values[n]));
  });
  return values;
}

Values Simulation::parameters() const {
  return impl_->look([](gcac::Simulation& simulation) {
    const gcac::Program& program = simulation.program();
    Values values;
    for (const VariableId id : run::settable_parameters(program))
      values.emplace_back(program[id].name, value_of(program[id], simulation.state()[id][0]));
    return values;
  });
}

Array Simulation::data(const std::string& parameter) const {
  return impl_->look([&](gcac::Simulation& simulation) {
    const gcac::Program& program = simulation.program();
    const VariableId id = impl_->program.impl().array_named(parameter);
    Array array = column_of(program[id].type, simulation.state()[id]);
    array.shape = simulation.state().shape(program, id);
    return array;
  });
}

void Simulation::set_parameters(const Values& values, const Sources& data) {
  impl_->perform([&](gcac::Simulation& simulation) {
    for (const auto& [name, value] : values) impl_->program.impl().require_parameter(name);
    simulation.reconfigure(run::parse_settings(simulation.program(), assignments_of(values)),
                           run::read_data(simulation.program(), impl_->program.impl().data_files(data), {}));
  });
}

Array Simulation::read(const std::string& field) {
  Array array;
  impl_->perform([&](gcac::Simulation& /*simulation*/) {
    array = public_array(impl_->started->arrays.copy_to_host(impl_->field_as_array(field)));
  });
  return array;
}

Array Simulation::read_on_device(const std::string& field) {
  Array array;
  impl_->perform([&](gcac::Simulation& /*simulation*/) {
    array = public_array(impl_->started->arrays.copy_on_device(impl_->field_as_array(field)));
  });
  return array;
}

std::vector<std::int64_t> Simulation::shape(const std::string& field) const {
  return impl_->look([&](gcac::Simulation& simulation) {
    return run::layout_of(simulation.program(), simulation.state(), impl_->field(field)).shape;
  });
}

void Simulation::write(const std::string& field, const Array& array) {
  impl_->perform([&](gcac::Simulation& simulation) {
    impl_->started->arrays.write(impl_->field(field), memory_array(array));
    simulation.state().stopped = false;
  });
}

Loan Simulation::borrow(const std::string& field, bool strided) {
  std::optional<Loan> loan;
  impl_->perform([&](gcac::Simulation& /*simulation*/) {
    const run::Loan& lent =
        impl_->started->loan.emplace(impl_->started->arrays.lend(impl_->field_as_array(field), strided));
    loan.emplace(Loan(impl_, impl_->open_loan = ++impl_->loans, lent.is_in_place));
  });
  return std::move(loan).value();
}

Array Simulation::render(const std::string& name, const PictureOptions& options) {
  Array array;
  impl_->perform([&](gcac::Simulation& simulation) {
    const gcac::Program& program = simulation.program();
    impl_->program.impl().require_subject(name);
    const run::PictureOptions pictures = checked(options);
    const std::int64_t side = pictures.longest_side.value_or(run::PictureOptions::default_side);
    run::Painter painter(program, simulation.state(), run::find_subject(program, name), pictures,
                         {side, side}, run::Painter::Kind::Still);
    if (painter.draws_history()) painter.look(simulation);
    const io::Picture picture = painter.paint(simulation);
    const run::MemoryArray bytes = run::host_array({io::Element::U8, {picture.height, picture.width, 3}});
    for (std::size_t n = 0; n < 3 * picture.pixels.size(); ++n)
      bytes.data[n] = std::byte(io::channel(picture.pixels[n / 3], int(n % 3)));
    array = public_array(bytes);
  });
  return array;
}

void Simulation::save(const std::string& path) {
  impl_->perform([&](gcac::Simulation& simulation) {
    namespace fs = std::filesystem;
    reserve_output(path, "the checkpoint");
    if (fs::is_regular_file(path) && !fs::is_empty(path) && !run::generation_of_checkpoint(path))
      throw call_error("{} is no checkpoint, and would be lost; choose another name, or remove it first",
                       path);
    run::save_checkpoint(path, simulation, std::nullopt);
  });
}

Loan::~Loan() {
  if (lender_) failure_of([&] { release(); });
}

Array Loan::array() const {
  return lender_->look([&](gcac::Simulation& /*simulation*/) {
    if (!lender_->is_lending(number_)) throw call_error("the loan has ended");
    return public_array(lender_->started->loan.value().array);
  });
}

void Loan::release() {
  if (!lender_->is_lending(number_)) return;
  lender_->perform(
      [&](gcac::Simulation& simulation) {
        Started& started = *lender_->started;
        if (!lender_->is_lending(number_)) return;
        started.arrays.secure(started.loan.value());
        lender_->open_loan = 0;
        started.arrays.take_back(std::exchange(started.loan, std::nullopt).value());
        simulation.state().stopped = false;
      },
      true);
}

}  // namespace gcac::api
