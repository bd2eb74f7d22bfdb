#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/machine.hpp"
#include "runtime/core/packed_bits.hpp"

namespace gcac {
namespace prelude {
struct NumberType;
struct Sampling;
}  // namespace prelude

prelude::NumberType number_type_of(const ScalarType& type);

// For --stats and the summary line.
struct EngineReport {
  std::string backend;                  // "cuda", "cpu" or "interp".
  std::string device;                   // "NVIDIA H100 80GB HBM3"
  std::vector<std::string> strategies;  // Those that the step uses: "bit-planes", "general".
  double compile_seconds = 0;
  std::int64_t buffer_bytes = 0;
  std::int64_t pass_steps = 1;  // Work that is finished at other than a multiple of this runs slower.
  std::string tuned_schedule;   // If the autotuner has replaced the first.
};

// A fold's one result, or a histogram's counts. Those that it leaves out at the end are 0.
using Folded = std::vector<Bits>;

// Lets a run go many steps without waiting for the device. The steps are first taken with their folds and
// reads only started; the results then show the true control flow, and whether the run went past a `stop`.
class Deferring {
 public:
  // The step without the `stop`s that depend on those. Nothing else that it asks of the engine does.
  virtual const Code& step_ahead() const = 0;
  virtual void start_fold(RuleId rule, State& state) = 0;
  virtual void start_read(FieldId field, std::int64_t cell, std::int64_t element) = 0;
  // The results of all that were started, in order.
  virtual std::vector<Folded> results() = 0;
  // Of the grids.
  virtual void save() = 0;
  virtual void restore() = 0;

 protected:
  ~Deferring() = default;
};

// What control code asks of an engine whose grids are endless.
class Plane {
 public:
  virtual void read_cell(FieldId field, const Coordinates& cell, std::span<std::byte> elements) = 0;
  virtual void write_cell(FieldId field, const Coordinates& cell, std::span<const std::byte> elements) = 0;
  // Only for a steady step. Takes up to `most` without the control code, and returns how many: none only if
  // it is interrupted. If it throws, it has taken none.
  virtual std::int64_t leap(std::int64_t most, const State& state) = 0;
  // Between steps: whether memory is too short for another.
  virtual std::optional<Error> shortage(const State& state) = 0;

 protected:
  ~Plane() = default;
};

// Holds a run's grids and applies rules to them: the reference interpreter, or compiled kernels on a device.
// Every field starts at its default. An engine may put work off until a result is asked for.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual void update(RuleId rule, State& state) = 0;
  virtual Folded fold(RuleId rule, State& state) = 0;

  // Cells first..first+n of a field, numbered with x fastest. Each cell is its elements in order, each in
  // ScalarType::bytes() bytes. Written values must fit the type. Whole rows are quickest. A field may be held
  // as one value for all cells, which a write from cell 0 sets, so the writes after that must cover the rest.
  virtual void read(FieldId field, std::int64_t first, std::span<std::byte> cells) = 0;
  virtual void write(FieldId field, std::int64_t first, std::span<const std::byte> cells) = 0;
  // All of a field of Bools, packed. Writing may change `bits`.
  virtual void read_bits(FieldId field, std::span<std::uint64_t> bits) {
    std::vector<std::byte> cells(64 * bits.size());
    read(field, 0, cells);
    pack_bits(cells.data(), std::as_writable_bytes(bits));
  }
  virtual void write_bits(FieldId field, std::span<std::uint64_t> bits) {
    std::vector<std::byte> cells(64 * bits.size());
    unpack_bits(std::as_bytes(bits), cells.data());
    write(field, 0, cells);
  }
  // The rows of a tally's field that are in use, of `count` cells in all. In a split run, those of one
  // process after another.
  virtual std::vector<Bits> read_copies(FieldId field, std::int64_t count) {
    std::vector<Bits> copies(count);
    read(field, 0, std::as_writable_bytes(std::span(copies)));
    return copies;
  }

  // Fills in the `cells` and the `samples` of `sampling`, and takes those. A row of the field has
  // `row_cells`.
  virtual void sample(FieldId id, const Field& field, std::int64_t row_cells, prelude::Sampling sampling,
                      std::span<double> samples);
  // Whether each of several processes has a slab of every grid, a view's too.
  virtual bool is_split() const { return false; }

  // The parameters are now those of `state`, and the cells stay. If it fails, nothing has changed.
  virtual void reconfigure(const State& state) = 0;

  // --check: whether the engine wants to hear what Environment::notice hears in control code.
  virtual bool checks() const { return false; }
  virtual void notice(const Instruction& /*instruction*/, Bits /*operand*/, const State& /*state*/) {}

  // Null where it would not pay.
  virtual Deferring* deferring() { return nullptr; }

  // Null unless the grids are endless. read() and write() then reach their window.
  virtual Plane* plane() { return nullptr; }

  // Returns when all work so far is done.
  virtual void finish() = 0;
  virtual EngineReport report() const = 0;
};

// Called once `setup` has run, when the extents are known.
using EngineFactory = std::function<std::unique_ptr<Engine>(const State&)>;

}  // namespace gcac
