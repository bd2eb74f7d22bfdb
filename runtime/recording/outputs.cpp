#include "runtime/recording/outputs.hpp"

#include <filesystem>

#include "runtime/recording/file_names.hpp"
#include "runtime/recording/frames.hpp"
#include "runtime/render/painter.hpp"
#include "runtime/simulation/fields.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

// Writes the present state to a file.
using Saver = std::function<void(Simulation&, const std::string& path)>;

// Of a GIF without --every, and of the history that an animation of one dimension shows.
constexpr std::int64_t default_frames = 100;
constexpr std::int64_t scrolling_rows = 512;

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

// For a picture of a resumed run's past, which cannot be added to the one that shows the time before.
std::string continuation_of(const std::string& path, std::int64_t generation) {
  std::string name = unused_name(path, formatted("from-{}", generation));
  note(formatted("{} stays as it is, and the rest goes to {}", path, name));
  return name;
}

// An animation. It is opened with its first frame, when a signal no longer leaves the file half made.
class Film {
 public:
  Film(std::string path, const RunOptions& options)
      : path_(std::move(path)),
        rate_(double(options.pictures.frames_per_second)),
        is_resumed_(!options.resume.empty()) {}

  void add(const io::Picture& frame, std::int64_t generation, std::int64_t first_generation) {
    if (!gif_) {
      const bool has_past = is_resumed_ && is_file(path_);
      const bool continues = has_past && io::GifWriter::can_continue(path_, first_generation, frame);
      gif_.emplace(has_past && !continues ? continuation_of(path_, first_generation) : path_, rate_);
      if (continues) gif_->keep_earlier_frames(shown_ = first_generation, frame);
    }
    if (generation != shown_) gif_->add(frame);
    shown_ = generation;
  }

  void close() {
    if (gif_) gif_->commit(shown_);
  }

 private:
  std::string path_;
  double rate_;
  bool is_resumed_;
  std::optional<io::GifWriter> gif_;
  std::int64_t shown_ = -1;  // The generation of the last frame.
};

class OutputPlanner {
 public:
  OutputPlanner(const Program& program, const State& state, const RunOptions& options,
                std::int64_t last_generation, Recorders& recorders)
      : program_(program), state_(state), options_(options), last_(last_generation), recorders_(recorders) {}

  void add(const NamedFile& output) {
    if (extension_of(output.path) == ".gif" && !is_sequence(output.path))
      add_animation(output);
    else
      add_files(output);
  }

 private:
  Frames frames_of(const NamedFile& output, std::int64_t interval) const {
    const std::ptrdiff_t number = &output - options_.outputs.data() + 1;
    return {output.path,
            options_.outputs.size() > 1 ? formatted("--output number {}", number) : "--output",
            options_,
            {state_.generation, last_, interval}};
  }

  Saver saver_for(const NamedFile& output) {
    const std::string extension = extension_of(output.path);
    if (extension == ".png" || extension == ".gif") return picture_saver(output);
    if (extension == ".vti" || io::can_create_array(output.path)) return array_saver(output);
    if (can_save_pattern(output.path)) return pattern_saver(output);
    throw call_error("the extension of {} names no output format; these are written: {}", output.path,
                     ".npy .csv .tsv .vti .rle .cells .png .gif");
  }

  void add_files(const NamedFile& output) {
    const bool has_frames = is_sequence(output.path);
    const std::int64_t interval = has_frames ? options_.every : 0;
    // The run that was resumed saved that frame, and knew more of the past.
    const std::int64_t saved = has_frames && !options_.resume.empty() ? state_.generation : -1;
    const Saver save = saver_for(output);
    recorders_.push_back(
        periodic(interval, [save, saved, frames = frames_of(output, interval)](Simulation& simulation) {
          const std::int64_t generation = simulation.state().generation;
          if (const std::string path = frames.at(generation); generation != saved || !is_file(path))
            save(simulation, path);
        }));
  }

  // Where a field and a view share a name, data is of the field and a picture is of the view.
  FieldId data_field(const NamedFile& output) const {
    for (const FieldId field : state_fields(program_))
      if (program_[field].name == output.name) return find_field(program_, output.name);
    if (!output.name.empty() && find_subject(program_, output.name).view != nullptr)
      throw call_error("'{}' is a view, so save it as .png or .gif, not as {}", output.name, output.path);
    return find_field(program_, output.name);
  }

  Saver array_saver(const NamedFile& output) const {
    return [field = data_field(output)](Simulation& simulation, const std::string& path) {
      const Program& program = simulation.program();
      const io::Layout layout = layout_of(program, simulation.state(), field);
      const std::unique_ptr<io::ArrayWriter> writer =
          extension_of(path) == ".vti"
              ? io::create_vtk(path, layout, program[program[field].grid].rank, program[field].name)
              : io::create_array(path, layout);
      save_field(simulation, field, *writer);
      writer->commit();
    };
  }

  Saver pattern_saver(const NamedFile& output) const {
    const FieldId field = data_field(output);
    check_pattern_output(program_, field, output.path);
    return
        [field](Simulation& simulation, const std::string& path) { save_pattern(simulation, field, path); };
  }

  Painter& add_painter(const NamedFile& output, bool animated) {
    const PictureOptions& pictures = options_.pictures;
    const std::int64_t side = pictures.longest_side;
    auto painter = std::make_unique<Painter>(program_, state_, find_subject(program_, output.name), pictures,
                                             PixelSize{side, side},
                                             animated ? Painter::History::Latest : Painter::History::Whole);
    if (animated && painter->draws_history()) {
      const std::int64_t rows = std::min(last_ - state_.generation, scrolling_rows - 1) + 1;
      painter->resize({side, std::min(side, rows * pictures.zoom)});
    }
    if (painter->shrink() > 1 && !options_.quiet)
      note(formatted("each pixel is the mean of {} cells a side; see --picture-size", painter->shrink()));
    return static_cast<Painter&>(*recorders_.emplace_back(std::move(painter)));
  }

  Saver picture_saver(const NamedFile& output) {
    Painter& painter = add_painter(output, is_sequence(output.path) && options_.every > 0);
    const bool lacks_past = painter.draws_history() && !options_.resume.empty() && !is_sequence(output.path);
    return
        [&painter, lacks_past, first = state_.generation](Simulation& simulation, const std::string& name) {
          const std::string path = lacks_past && is_file(name) ? continuation_of(name, first) : name;
          if (extension_of(path) == ".png") return io::write_png(path, painter.paint(simulation));
          io::GifWriter still(path, 1);
          still.add(painter.paint(simulation));
          still.commit();
        };
  }

  void add_animation(const NamedFile& output) {
    Painter& painter = add_painter(output, true);
    const std::int64_t interval = options_.every > 0 ? options_.every
                                  : last_ == never   ? 1
                                                     : std::max<std::int64_t>(last_ / default_frames, 1);
    const auto film = std::make_shared<Film>(frames_of(output, 0).at(last_), options_);
    const auto add_frame = [film, &painter, first = state_.generation](Simulation& simulation) {
      film->add(painter.paint(simulation), simulation.state().generation, first);
    };
    recorders_.push_back(periodic(interval, add_frame, [film] { film->close(); }));
  }

  const Program& program_;
  const State& state_;
  const RunOptions& options_;
  std::int64_t last_;
  Recorders& recorders_;
};

}  // namespace

void add_outputs(const Program& program, const State& state, const RunOptions& options,
                 std::int64_t last_generation, Recorders& recorders) {
  OutputPlanner planner(program, state, options, last_generation, recorders);
  for (const NamedFile& output : options.outputs) planner.add(output);
}

}  // namespace gcac::run
