#include "tools/gcac/runner/watch.hpp"

#include <unistd.h>

#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "tools/gcac/options/console.hpp"
#include "tools/gcac/runner/terminal.hpp"

namespace gcac::run {
namespace {

constexpr std::int64_t most_steps_a_frame = 1 << 20;

bool is_step_key(char key) { return key == 'n' || key == '.'; }

class Watcher : public Recorder {
 public:
  Watcher(Painter& painter, const RunOptions& options)
      : painter_(painter),
        frame_seconds_(1.0 / double(options.pictures.frames_per_second)),
        steps_a_frame_(std::max<std::int64_t>(options.every, 1)) {}

  std::int64_t look(Simulation& simulation) override {
    if (!screen_) screen_.emplace();
    draw(simulation);
    while (!quit_ && !console().interrupted()) {
      const std::optional<char> key = screen_->key(paused_ ? 0.1 : frame_seconds_ - since_frame_.seconds());
      if (!key && !paused_) break;
      if (key) obey(*key);
      if (key && is_step_key(*key)) break;
      if (key || terminal_size() != size_) draw(simulation);
    }
    since_frame_ = {};
    return simulation.state().generation + (paused_ ? 1 : steps_a_frame_);
  }

  // The last picture stays, above the prompt.
  void finish(Simulation& simulation) override {
    screen_.reset();
    std::fputs(terminal_text(painter_.paint(simulation)).c_str(), stderr);
  }

  std::string abandon() override {
    screen_.reset();
    return "";
  }

  bool may_end_run() const override { return true; }
  bool ends_run() const override { return quit_; }

 private:
  void obey(char key) {
    if (key == 'q' || key == 'Q') quit_ = true;
    if (key == ' ') paused_ = !paused_;
    if (is_step_key(key)) paused_ = true;
    if ((key == '+' || key == '=') && steps_a_frame_ < most_steps_a_frame) steps_a_frame_ *= 2;
    if (key == '-' && steps_a_frame_ > 1) steps_a_frame_ /= 2;
    const Viewport shown = painter_.viewport();
    if (key == 'i') painter_.hold(zoomed_in(shown, size_));
    if (key == 'o') painter_.hold(zoomed_out(shown, size_));
    if (key == 'h' || key == 'l') painter_.hold(panned(shown, 0, key == 'h' ? -1 : 1));
    if (key == 'k' || key == 'j') painter_.hold(panned(shown, 1, key == 'k' ? -1 : 1));
    if (key == 'f') painter_.fit();
  }

  void draw(Simulation& simulation) {
    size_ = terminal_size();
    painter_.resize(size_);
    const io::Picture picture = painter_.paint(simulation);
    screen_->show(picture, status(simulation));
  }

  std::string status(Simulation& simulation) const {
    const std::vector<Column> columns = columns_of(simulation.program(), simulation.state());
    const Row row = simulation.observe();
    std::string text = formatted("generation {} ({}) {}:{}", row.generation,
                                 paused_ ? "paused" : formatted("x{}", steps_a_frame_),
                                 painter_.viewport().zoom, painter_.viewport().shrink);
    for (std::size_t n = 0; n < row.values.size(); ++n)
      text += formatted("  {} {}", columns[n].name, value_text(columns[n].type, row.values[n]));
    return text + formatted("  q quit, space pause, n step, +/- speed{}",
                            painter_.draws_history() ? "" : ", i/o zoom, arrows pan, f fit");
  }

  Painter& painter_;
  double frame_seconds_;
  std::int64_t steps_a_frame_;
  std::optional<Screen> screen_;
  PixelSize size_;
  Stopwatch since_frame_;
  bool paused_ = false;
  bool quit_ = false;
};

}  // namespace

void add_watch(const Program& program, const State& state, const RunOptions& options, Recorders& recorders) {
  if (isatty(STDERR_FILENO) == 0) throw call_error("--watch needs standard error to be a terminal");
  PictureOptions pictures = options.pictures;
  const Subject subject = find_subject(program, "");
  // A small plane fills the terminal. A line does not, since its history would lose that room.
  if (program[program[subject.field].grid].rank > 1)
    pictures.zoom = std::max(pictures.zoom.value_or(1), PictureOptions::fitted_zoom);
  auto painter =
      std::make_unique<Painter>(program, state, subject, pictures, terminal_size(), Painter::Kind::Frames);
  auto watcher = std::make_unique<Watcher>(*painter, options);
  recorders.push_back(std::move(painter));
  recorders.push_back(std::move(watcher));
}

}  // namespace gcac::run
