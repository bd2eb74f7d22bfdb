#pragma once

// A step over one grid as a graph of whole-grid values, each a function of others at fixed offsets. Bit
// planes and streamed values both take this form, and differ only in the kinds of their nodes.

#include <array>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "compiler/logic/network.hpp"
#include "compiler/passes/accesses.hpp"
#include "compiler/strategy/estimate.hpp"
#include "compiler/strategy/refusal.hpp"

namespace gcac::strategy {

// One array or one bit plane of a field.
struct Layer {
  FieldId field;
  int index = 0;

  auto operator<=>(const Layer&) const = default;  // NOLINT(modernize-use-nullptr): a fault of that check
};

// A node, read at an offset. A strip goes `along` the grid's last axis; `across` is y in three dimensions.
struct Tap {
  int node = -1;
  int dx = 0, across = 0, along = 0;
  bool inverted = false;  // Bit planes only.

  Tap moved(const Coordinates& offset, int rank) const;
  auto operator<=>(const Tap&) const = default;  // NOLINT(modernize-use-nullptr): a fault of that check
};

struct Node {
  enum class Kind : std::uint8_t {
    Zero,
    Uniform,       // Bit `index` of `value`, or all of it. So are the next two.
    Column,        // Depends on x.
    Row,           // Depends on y and z.
    Input,         // `layer`, before the step.
    BoundaryFill,  // Its operand, with what a link to `layer` finds beyond the grid; see `ghosts`.
    Digit,         // Digit `index` of the stream `value`.
    Chance,        // A draw from the stream `value`, from digit `index`, against the set operand's threshold.
    Gate,          // `table` of up to three operands.
    Operation,     // The instruction `value`, with operands for those of its own that are not uniform.
    Draw,          // The same for a draw, which is of its own position.
  };

  Kind kind = Kind::Zero;
  std::vector<Tap> operands;
  int rule = 0;  // Whose body `value` is in.
  Value value;
  int index = 0;
  Layer layer;
  logic::Table table = 0;
  std::vector<Value> thresholds;
  bool is_of_one_colour = false;  // As a Leaf may be.
  // The columns and the rows across a tile that a BoundaryFill reflects. It fills all beyond a fixed
  // boundary.
  std::array<int, 2> ghosts = {};
  int words = 1;  // Registers for each cell or word.

  // The strip's position less that of the row that is computed, and how many earlier rows are kept.
  int lag = 0;
  int history = 0;
  // The rows at each end of a patch, and at the start of a strip, for which it lacks its operands.
  int above = 0, below = 0, before = 0;

  // The same at every position of a strip.
  bool is_steady() const { return kind <= Kind::Column; }
};

struct Stencil {
  std::vector<passes::Body> bodies;
  std::vector<Node> nodes;  // Operands come first.
  std::map<Layer, Tap> outputs;
  std::vector<std::vector<Tap>> terms;  // Of each fold that is made in passing: its value, or its bits.

  // How far the step reaches, and how far its outputs trail its inputs.
  int side = 0, margin = 0, before = 0, lag = 0;
  // For each cell or word: all histories, and the most that a row's own values take at once.
  int kept_words = 0;
  double live_words = 0;
  // The node, its delay and the offset, of each row that goes from one patch to the next along y.
  std::set<std::tuple<int, int, int>> crossings;

  int shifts = 0;         // Along x.
  double operations = 0;  // For each cell or word.

  // How many positions back a consumer with this lag finds its operand.
  int delay(int consumer_lag, const Tap& tap) const {
    return nodes[tap.node].is_steady() ? 0 : consumer_lag - tap.along - nodes[tap.node].lag;
  }
  int count(Node::Kind kind) const;
  bool reads(FieldId field) const;
  // Whether every shift along x is by one cell, and of a value that follows from that column alone.
  bool shifts_once() const;
  // Of the outputs and the terms.
  std::vector<Tap*> results();
};

// Numbers values modulo translation: what one row needs of the next was computed for that row already.
class StencilBuilder {
 public:
  // What a BoundaryFill does about an axis. The last one has selections where it turns links back.
  enum class Fill : std::uint8_t {
    None,
    Default,  // Of a fixed boundary.
    Ghosts,
    Clamp,  // Nothing, but the links before it and after it are clamped apart.
  };
  using Fills = std::array<Fill, 3>;

  StencilBuilder(const passes::Context& context, GridId grid, const Fills& fills)
      : context_(context), grid_(grid), fills_(fills) {}

  // The reads of the next rule see what the rules before it wrote.
  const passes::Body& begin_rule(passes::Body body);
  Tap read(const Layer& layer, int words);
  void write(const Layer& layer, const Tap& tap) { written_[layer] = tap; }

  void add_term(std::vector<Tap> taps) { stencil_.terms.push_back(std::move(taps)); }

  Tap add(Node node);
  // A value that does not depend on cells, and not on both x and the row.
  Tap term(Value value, int bit, int words = 1);
  Tap gate(logic::Table table, std::vector<Tap> operands);
  int rank() const { return context_.program[grid_].rank; }

  // Every one of `layers_with_words` passes through. The nodes get their lags.
  Stencil finish(const std::map<Layer, int>& layers_with_words);

 private:
  void find_ghosts(const passes::Body& body);
  Tap current(const Layer& layer, int words);
  std::vector<std::int64_t> key_of(const Node& node) const;

  const passes::Context& context_;
  GridId grid_;
  Fills fills_;
  Stencil stencil_;
  passes::Accesses accesses_;  // Of the latest rule, as is the next.
  std::map<FieldId, std::array<int, 2>> ghosts_;
  // By axis and direction: how far the rules so far reach, by way of ghosts too.
  std::array<std::array<int, 2>, 2> reflected_reach_ = {};
  std::map<std::vector<std::int64_t>, int> known_;
  std::map<Layer, Tap> written_;
};

// Gives each node the lag that keeps the fewest rows in registers, and measures the stencil.
void retime(Stencil& stencil);

}  // namespace gcac::strategy
