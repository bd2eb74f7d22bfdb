#include "tools/library/simulation.hpp"

#include <filesystem>

#include "runtime/recording/outputs.hpp"
#include "runtime/render/painter.hpp"
#include "runtime/simulation/checkpoint.hpp"
#include "runtime/simulation/data.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/parameters.hpp"
#include "runtime/support/files.hpp"
#include "tools/library/values.hpp"

namespace gcac::api {
namespace {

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

Simulation::Simulation(const Program& program, const Setup& setup)
    : impl_(std::make_shared<Impl>(program, setup)) {}

Program Simulation::program() const {
  return impl_->look([&](gcac::Simulation& /*simulation*/) { return impl_->started->program; });
}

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
      impl_->program().require_subject(name);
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
    const VariableId id = impl_->program().array_named(parameter);
    Array array = column_of(program[id].type, simulation.state()[id]);
    array.shape = simulation.state().shape(program, id);
    return array;
  });
}

void Simulation::set_parameters(const Values& values, const Sources& data) {
  impl_->perform([&](gcac::Simulation& simulation) {
    for (const auto& [name, value] : values) impl_->program().require_parameter(name);
    simulation.reconfigure(run::parse_settings(simulation.program(), assignments_of(values)),
                           run::read_data(simulation.program(), impl_->program().data_files(data), {}));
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
    return run::layout_of(simulation.program(), simulation.state(), impl_->program().field_named(field))
        .shape;
  });
}

void Simulation::write(const std::string& field, const Array& array) {
  impl_->perform([&](gcac::Simulation& simulation) {
    impl_->started->arrays.write(impl_->program().field_named(field), memory_array(array));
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
    impl_->program().require_subject(name);
    const io::Picture picture =
        run::still_picture(simulation, run::find_subject(program, name), checked(options));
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
