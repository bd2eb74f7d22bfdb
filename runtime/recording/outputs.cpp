#include "runtime/recording/outputs.hpp"

#include "runtime/io/netcdf_library.hpp"
#include "runtime/recording/field_files.hpp"
#include "runtime/recording/file_names.hpp"
#include "runtime/recording/film.hpp"
#include "runtime/recording/frames.hpp"
#include "runtime/recording/history.hpp"
#include "runtime/render/painter.hpp"
#include "runtime/simulation/pattern_files.hpp"
#include "runtime/support/caller.hpp"
#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

// Writes the present state to a file.
using Saver = std::function<void(Simulation&, const std::string& path)>;

// Of an animation without --every, and of the history that one shows of a single dimension.
constexpr std::int64_t default_frames = 100;
constexpr std::int64_t scrolling_rows = 512;

class OutputPlanner {
 public:
  OutputPlanner(const Program& program, const State& state, const RunOptions& options,
                std::int64_t last_generation, Recorders& recorders)
      : program_(program), state_(state), options_(options), last_(last_generation), recorders_(recorders) {}

  void add(const NamedFile& output) {
    const std::string extension = extension_of(output.path);
    if (output.name.find(',') != std::string::npos && !holds_several_fields(output.path))
      throw call_error(
          "{} cannot hold all of {}; give each an --output of its own, or save fields together as .nc, .npz "
          "or .vti",
          output.path, output.name);
    if (extension == ".nc") io::nc::library();
    if (extension == ".mp4") io::require_ffmpeg();
    if (!holds_all_frames(output.path) || is_sequence(output.path))
      add_files(output);
    else if (extension == ".nc")
      add_history(output);
    else
      add_animation(output);
    // These formats are not written from start to end.
    if (extension == ".nc" || extension == ".mp4") require_plain_file(output.path);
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
    if (extension == ".png" || extension == ".gif" || extension == ".mp4") return picture_saver(output);
    if (holds_several_fields(output.path) || io::can_create_array(output.path)) return array_saver(output);
    if (can_save_pattern(output.path)) return pattern_saver(output);
    throw call_error("the extension of {} names no output format; these are written: {}", output.path,
                     ".npy .npz .nc .csv .tsv .vti .rle .cells .mc .png .gif .mp4");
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

  void add_history(const NamedFile& output) {
    const std::vector<FieldId> fields = fields_of(program_, state_, output);
    recorders_.push_back(
        history(frames_of(output, 0).at(last_), fields, options_.every, !options_.resume.empty()));
  }

  Saver array_saver(const NamedFile& output) const {
    const auto save = extension_of(output.path) == ".nc" ? save_history : save_fields;
    return [save, fields = fields_of(program_, state_, output)](
               Simulation& simulation, const std::string& path) { save(simulation, fields, path); };
  }

  Saver pattern_saver(const NamedFile& output) const {
    const FieldId field = fields_of(program_, state_, output)[0];
    check_pattern_output(program_, field, output.path);
    return [field, crops = options_.crops_patterns](Simulation& simulation, const std::string& path) {
      save_pattern(simulation, field, path, crops);
    };
  }

  Painter& add_painter(const NamedFile& output, bool animated) {
    const PictureOptions& pictures = options_.pictures;
    std::int64_t side = pictures.longest_side.value_or(PictureOptions::default_side);
    auto painter = std::make_unique<Painter>(program_, state_, find_subject(program_, output.name), pictures,
                                             PixelSize{side, side},
                                             animated ? Painter::Kind::Frames : Painter::Kind::Still);
    if (animated) {
      if (painter->follows_pattern()) side = pictures.longest_side.value_or(PictureOptions::fitted_side);
      const std::int64_t rows = std::min(last_ - state_.generation, scrolling_rows - 1) + 1;
      painter->resize(
          {side, painter->draws_history() ? std::min(side, rows * pictures.zoom.value_or(1)) : side});
    }
    if (const std::int64_t shrink = painter->viewport().shrink; shrink > 1 && !options_.quiet)
      note(formatted("each pixel is the mean of {} cells a side; see --picture-size", shrink));
    return static_cast<Painter&>(*recorders_.emplace_back(std::move(painter)));
  }

  Saver picture_saver(const NamedFile& output) {
    Painter& painter = add_painter(output, is_sequence(output.path) && options_.every > 0);
    const bool lacks_past = painter.draws_history() && !options_.resume.empty() && !is_sequence(output.path);
    const bool tells_scale = painter.follows_pattern() && !options_.quiet && !is_sequence(output.path);
    return [&painter, lacks_past, tells_scale, first = state_.generation](Simulation& simulation,
                                                                          const std::string& name) {
      const std::string path = lacks_past && is_file(name) ? continuation_of(name, first) : name;
      const io::Picture picture = painter.paint(simulation);
      if (const std::int64_t shrink = painter.viewport().shrink; shrink > 1 && tells_scale)
        note(formatted("each pixel of {} stands for {} cells a side; see --picture-size", path, shrink));
      if (extension_of(path) == ".png") return io::write_png(path, picture);
      Film still(path, 1, {});
      still.add(picture, simulation.state().generation);
      still.close();
    };
  }

  void add_animation(const NamedFile& output) {
    Painter& painter = add_painter(output, true);
    const std::int64_t interval = options_.every > 0 ? options_.every
                                  : last_ == never   ? 1
                                                     : std::max<std::int64_t>(last_ / default_frames, 1);
    const auto film =
        std::make_shared<Film>(frames_of(output, 0).at(last_), options_.pictures.frames_per_second,
                               options_.resume.empty() ? std::nullopt : std::optional(state_.generation));
    const auto add_frame = [film, &painter](Simulation& simulation) {
      film->add(painter.paint(simulation), simulation.state().generation);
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
