#include "runtime/run/outputs.hpp"

#include "runtime/run/fields.hpp"
#include "runtime/run/file_names.hpp"
#include "runtime/run/painter.hpp"
#include "runtime/run/pattern_files.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

// Writes the present state to a file.
using Saver = std::function<void(Simulation&, const std::string& path)>;

// Of a GIF without --every, and of the history that an animation of one dimension shows.
constexpr std::int64_t default_frames = 100;
constexpr std::int64_t scrolling_rows = 512;

class OutputPlanner {
 public:
  OutputPlanner(const Program& program, const State& state, const Options& options,
                std::int64_t last_generation, Recorders& recorders)
      : program_(program), state_(state), options_(options), last_(last_generation), recorders_(recorders) {}

  void add(const NamedFile& output) {
    if (extension_of(output.path) == ".gif" && !is_sequence(output.path))
      add_animation(output);
    else
      add_files(output);
    require_writable(frame_path(output.path, state_.generation, last_));
  }

 private:
  Saver saver_for(const NamedFile& output) {
    const std::string extension = extension_of(output.path);
    if (extension == ".png" || extension == ".gif") return picture_saver(output);
    if (extension == ".vti" || io::can_create_array(output.path)) return array_saver(output);
    if (can_save_pattern(output.path)) return pattern_saver(output);
    throw call_error("the extension of {} names no output format; these are written: {}", output.path,
                     ".npy .csv .tsv .vti .rle .cells .png .gif");
  }

  void add_files(const NamedFile& output) {
    recorders_.push_back(
        periodic(0, is_sequence(output.path) ? options_.every : 0,
                 [path = output.path, save = saver_for(output), last = last_](Simulation& simulation) {
                   save(simulation, frame_path(path, simulation.state().generation, last));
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
                                             Frame{side, side},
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
    return [&painter](Simulation& simulation, const std::string& path) {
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
    // Opened with the first frame, when a signal no longer ends the process and leaves the file half made.
    const auto gif = std::make_shared<std::optional<io::GifWriter>>();
    const auto add_frame = [gif, &painter, path = output.path,
                            rate = options_.pictures.frames_per_second](Simulation& simulation) {
      if (!*gif) gif->emplace(path, rate);
      (*gif)->add(painter.paint(simulation));
    };
    recorders_.push_back(periodic(0, interval, add_frame, [gif] { (*gif)->commit(); }));
  }

  const Program& program_;
  const State& state_;
  const Options& options_;
  std::int64_t last_;
  Recorders& recorders_;
};

}  // namespace

void add_outputs(const Program& program, const State& state, const Options& options,
                 std::int64_t last_generation, Recorders& recorders) {
  OutputPlanner planner(program, state, options, last_generation, recorders);
  for (const NamedFile& output : options.outputs) planner.add(output);
}

}  // namespace gcac::run
