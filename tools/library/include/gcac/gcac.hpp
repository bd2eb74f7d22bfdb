#pragma once

// gcac as a C++ library. docs/library.md is its manual.
//
// It prints nothing, installs no signal handler, and leaves the thread's floating-point mode and CUDA context
// as it found them. Every failure is a gcac::Error. Any thread may use any object; calls on one simulation
// take turns.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gcac/array.hpp"
#include "gcac/error.hpp"

#pragma GCC visibility push(default)

namespace gcac::api {

std::string version();

// Has the library look there for NVRTC too.
void add_cuda_folder(const std::string& folder);

// Of a parameter, a constant or an observation. A string is the name of an enum's state, or a number as text.
using Value = std::variant<bool, std::int64_t, double, std::string>;
// By name, in order.
using Values = std::vector<std::pair<std::string, Value>>;

// Where work runs, and whom it answers to. The functions are called only in the thread that called the
// library.
struct Context {
  std::string backend = "auto";  // Or "cuda", "cpu" or "interp".
  int device = 0;
  int threads = 0;  // 0 for all.
  // Hears each note and warning, as a call ends.
  std::function<void(const std::string& line)> on_message;
  // Is asked about twenty times a second during a long call. True ends that with Error::Kind::Interrupted.
  std::function<bool()> should_stop;
  // Hears each line of the program's `print`, as a call ends.
  std::function<void(const std::string& line)> on_print;
};

struct CompileOptions {
  Values constants;      // As -D.
  std::string boundary;  // As --boundary: "fixed", or "wrap,mirror".
  std::string rule;      // In Golly's notation, in place of a pattern's own.
  std::string pattern;   // A file that gives one of Golly's rules its grid and its first state.
  bool only_general = false;
  std::string schedule = "auto";  // As --schedule.
};

// A checked program. Its kernels are compiled, or found in the cache, when a simulation starts. Copies are
// cheap.
class Program {
 public:
  // `name` is for messages, and its folder for imports.
  static Program compile(const std::string& text, const CompileOptions& options = {},
                         const std::string& name = "<text>");
  // A .rule file, the name of a shipped rule, or a pattern. Empty, it is the `rule` of the options alone.
  static Program load(const std::string& file, const CompileOptions& options = {});

  std::string name() const;
  // The .rule text, which for Golly's files is their translation.
  std::string text() const;
  // A name that two grids have is given with its grid: "world.alive".
  std::vector<std::string> fields() const;
  std::vector<std::string> views() const;
  std::vector<std::string> observations() const;
  std::vector<std::string> array_parameters() const;

  struct Impl;
  explicit Program(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}
  const Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<const Impl> impl_;
};

std::vector<std::string> shipped_rules();

// By name: a file, or an array on the host.
using Sources = std::vector<std::pair<std::string, std::variant<std::string, Array>>>;

// How a simulation starts.
struct Setup {
  std::vector<std::int64_t> size;  // The parameters width, height and depth.
  Values parameters;
  std::optional<std::int64_t> seed;
  Sources inputs;      // As with --input. Those of fields set the size and `loaded`.
  std::string resume;  // A checkpoint. Then `parameters` and `data` change those that it holds.
  Context context;
  Sources data;  // Of array parameters.
};

// How the program would run, as `gcac explain` tells it.
std::string explain(const Program& program, const Setup& setup = {});

// Columns of one length, as in the command line's CSV.
using Table = std::vector<std::pair<std::string, Array>>;

struct PictureOptions {
  std::optional<std::int64_t> zoom;          // As --zoom.
  std::optional<std::int64_t> longest_side;  // As --picture-size.
  std::optional<std::int64_t> slice;
  std::optional<std::pair<double, double>> range;
  std::int64_t frames_per_second = 20;
};

struct RunOptions {
  std::optional<std::int64_t> steps;  // By default until `stop`, or without one 100.
  std::int64_t every = 0;             // Each multiple of it has a row, as the last generation has.
  // Files, as with --output, each after the name of its field or view. An empty name is the first.
  std::vector<std::pair<std::string, std::string>> outputs;
  PictureOptions pictures;
  // As --average-after, but counted from the present generation. The table then has one row.
  std::optional<std::int64_t> average_after;
  bool until_periodic =
      false;          // As --until-periodic. `steps` is then the limit, and by default there is none.
  bool crop = false;  // As --crop.
};

class Loan;

class Simulation {
 public:
  // Compiles what the cache lacks, and runs `init`.
  explicit Simulation(const Program& program, const Setup& setup = {});
  Simulation(Simulation&&) = default;
  Simulation& operator=(Simulation&&) = default;

  // The one that it began with, unless a Viewer's page has edited that.
  Program program() const;
  std::int64_t generation() const;
  // Whether the step has reached `stop`. To change a parameter or write a field lets it go on.
  bool stopped() const;
  std::int64_t seed() const;
  std::string backend() const;
  std::optional<int> gpu() const;
  std::vector<std::string> strategies() const;

  // Takes so many steps, or fewer if the program stops.
  void step(std::int64_t steps = 1);
  // The same, with the observations on the way.
  Table run(const RunOptions& options = {});
  Values observe();

  // The scalar ones, and a copy of an array.
  Values parameters() const;
  Array data(const std::string& parameter) const;
  // They hold from the next step. Either all change, or none.
  void set_parameters(const Values& values, const Sources& data = {});

  // Dense copies, with the axes z, y, x and then the field's own. The second stays on the GPU, if there is
  // one.
  Array read(const std::string& field);
  Array read_on_device(const std::string& field);
  std::vector<std::int64_t> shape(const std::string& field) const;
  // From the host or from the simulation's GPU, in any type whose values fit. If they do not, nothing
  // changes.
  void write(const std::string& field, const Array& array);
  // Lends a field for reading and writing on its device. With `strided`, the array need not be dense.
  Loan borrow(const std::string& field, bool strided = false);

  // A view or a field, as bytes of the shape (height, width, 3).
  Array render(const std::string& name = "", const PictureOptions& options = {});

  // A checkpoint, which the command line reads too. It replaces no file but another checkpoint.
  void save(const std::string& path);

  struct Impl;

 private:
  friend class Viewer;
  std::shared_ptr<Impl> impl_;
};

struct ViewerOptions {
  int port = 0;  // On 127.0.0.1. With 0, any that is free.
  bool paused = false;
};

// Serves the page of `gcac play` for a simulation, from threads of its own. Once a page is open they step the
// simulation between its other calls, and the page may reset it or edit its program.
class Viewer {
 public:
  explicit Viewer(const Simulation& simulation, const ViewerOptions& options = {});
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;
  ~Viewer();

  // Whoever knows it controls the simulation.
  std::string url() const;
  // Leads there, but only once. It is for a browser's command line, which other users can read.
  std::string ticket() const;
  // Leaves the simulation as the page had it.
  void close();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// While a field is lent, its simulation refuses all work.
class Loan {
 public:
  Loan(Loan&&) = default;
  Loan& operator=(Loan&&) = delete;
  // Releases it, and drops changes that the field cannot hold.
  ~Loan();

  // A copy of this stays valid for as long as it lives, but after the release it is no longer the field.
  Array array() const;
  // Whether that is the field's own memory, and no copy.
  bool is_in_place() const { return is_in_place_; }
  // The simulation takes the changes, as by write().
  void release();

 private:
  friend class Simulation;
  Loan(std::shared_ptr<Simulation::Impl> lender, std::int64_t number, bool is_in_place)
      : lender_(std::move(lender)), number_(number), is_in_place_(is_in_place) {}

  std::shared_ptr<Simulation::Impl> lender_;
  std::int64_t number_;
  bool is_in_place_;
};

struct SweepOptions {
  std::vector<std::pair<std::string, std::vector<Value>>> parameters;  // The first changes slowest.
  std::int64_t runs = 1;  // Of each setting, with seeds that count up.
  std::optional<std::int64_t> steps;
  std::int64_t every = 0;
  std::optional<std::int64_t> average_after;
  // Columns of one length, with a setting in each row. They change more slowly than `parameters`.
  std::vector<std::pair<std::string, std::vector<Value>>> table;
  bool until_periodic = false;
};

// Many runs, side by side where that pays. The columns are the swept parameters, the seed, and those of a
// run. Where the program is a pattern or one of Golly's rules, "rule" sweeps those; the column "rule.index"
// then tells each row's place in that list.
Table sweep(const Program& program, const Setup& setup, const SweepOptions& options);

}  // namespace gcac::api

#pragma GCC visibility pop
