#include "runtime/recording/history.hpp"

#include <utility>

#include "runtime/recording/file_names.hpp"
#include "runtime/recording/history_schema.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/window.hpp"

namespace gcac::run {
namespace {

// The file is opened with its first frame, when a signal no longer leaves it half made.
class History : public Recorder {
 public:
  History(std::string path, std::vector<FieldId> fields, std::int64_t interval, bool is_resumed)
      : path_(std::move(path)), fields_(std::move(fields)), interval_(interval), is_resumed_(is_resumed) {}

  std::int64_t look(Simulation& simulation) override {
    const std::int64_t generation = simulation.state().generation;
    if (first_ < 0) first_ = generation;
    if (interval_ > 0 && generation % interval_ == 0) record(simulation);
    return next_multiple(generation, interval_);
  }

  // A failed observation still leaves a whole frame, and those before it.
  void finish(Simulation& simulation) override {
    const std::optional<Error> failure = failure_of([&] { record(simulation); });
    abandon();
    if (failure) throw Error(*failure);
  }

  std::string abandon() override {
    if (is_whole_) writer_->commit();
    is_whole_ = false;
    writer_.reset();
    return "";
  }

 private:
  void open(Simulation& simulation) {
    io::NetcdfSchema schema = history_schema(simulation.program(), simulation.state(), fields_);
    const bool has_past = is_resumed_ && is_file(path_);
    const bool continues = has_past && io::NetcdfWriter::can_continue(path_, schema, first_);
    writer_.emplace(has_past && !continues ? continuation_of(path_, first_) : path_, std::move(schema));
    if (!continues) return;
    writer_->keep_earlier_frames();
    recorded_ = first_;
  }

  void record(Simulation& simulation) {
    const std::int64_t generation = simulation.state().generation;
    if (std::exchange(tried_, generation) == generation) return;
    is_whole_ = false;
    if (!writer_) open(simulation);
    std::optional<Row> row;
    std::optional<Error> failure;
    if (generation != recorded_) {
      failure = failure_of([&] { row = simulation.observe(); });
      writer_->begin_frame(recorded_ = generation);
      add_fields(simulation);
      add_observations(simulation, row);
    }
    is_whole_ = true;
    if (failure) throw Error(*failure);
  }

  void add_fields(Simulation& simulation) {
    warn_of_cells_outside(simulation, path_);
    for (std::size_t n = 0; n < fields_.size(); ++n) {
      const io::Element element = element_for(simulation.program()[fields_[n]].type);
      read_field(simulation, fields_[n],
                 [&](std::span<const std::byte> cells) { writer_->append(n, element, cells); });
    }
  }

  void add_observations(Simulation& simulation, const std::optional<Row>& row) {
    const Program& program = simulation.program();
    std::size_t variable = fields_.size(), column = 0;
    for (const Observable& observable : program.observations) {
      const std::int64_t count = element_count(shape_of(program, simulation.state(), observable));
      const ScalarType type = observed_type(observable);
      if (row)
        writer_->append(variable, element_for(type),
                        type.store_all(std::span(row->values).subspan(column, count)));
      else
        writer_->append_missing(variable);
      ++variable;
      column += count;
    }
  }

  std::string path_;
  std::vector<FieldId> fields_;
  std::int64_t interval_;
  bool is_resumed_;
  std::optional<io::NetcdfWriter> writer_;
  bool is_whole_ = false;  // Whether the writer holds only whole frames.
  // Generations: where the run began, of the last frame, and of the last that was begun.
  std::int64_t first_ = -1, recorded_ = -1, tried_ = -1;
};

}  // namespace

std::unique_ptr<Recorder> history(std::string path, std::vector<FieldId> fields, std::int64_t interval,
                                  bool is_resumed) {
  return std::make_unique<History>(std::move(path), std::move(fields), interval, is_resumed);
}

void save_history(Simulation& simulation, const std::vector<FieldId>& fields, const std::string& path) {
  History(path, fields, 0, false).finish(simulation);
}

}  // namespace gcac::run
