// Bit planes and streamed values. A node of the stencil is one line.

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/codegen/kernels.hpp"
#include "compiler/codegen/strip_observations.hpp"
#include "runtime/engine/launches.hpp"

namespace gcac::codegen {
namespace {

using prelude::Width;
using strategy::Layer;
using strategy::Node;
using strategy::Stencil;
using strategy::StripChain;
using strategy::Tap;
using Kind = Node::Kind;

constexpr int most_inlined_moves = 96;  // Of single rows.

// Moves of tall patches are quicker inlined, but a CPU's compiler takes minutes over a few dozen.
bool calls_moves(const KernelSignature& signature, const StripChain& chain) {
  const int rows = chain.policy.tile.rows;
  return signature.target() == Target::Cpu && rows > 1 &&
         rows * (chain.border.shifts + std::ssize(chain.border.crossings)) > most_inlined_moves;
}

// A Bool that is only moved about is held as 0 or 1, which saves turning it into a predicate and back.
std::string layer_type(const KernelSignature& signature, const Layer& layer) {
  const Type type = signature.context().program[layer.field].type.computed();
  return value_type(type == Type::Bool ? Type::Int : type, signature.context().fields[layer.field.index]);
}

void write_block(Writer& out, std::string_view head, const Writer& lines, std::string_view after = "") {
  if (lines.text().empty()) return out.line("{} {{}}{}", head, after);
  out.open("{}", head);
  out.append(lines);
  out.close(after);
}

// One form of the step: the struct Inner, Side or Border.
class StepWriter {
 public:
  StepWriter(KernelSignature& signature, const StripChain& chain, const Stencil& stencil)
      : signature_(signature), chain_(chain), stencil_(stencil) {}

  Writer members() {
    for (int n = 0; n < std::ssize(stencil_.nodes); ++n) write_node(n);
    close_loop();
    Writer ending;
    for (const auto& [layer, tap] : stencil_.outputs) {
      ending.line("state.{} = {};", layer_name(signature_, layer),
                  as_layer(layer, tap, operand(stencil_.lag, tap)));
    }
    for (std::size_t fold = 0; fold < stencil_.terms.size(); ++fold)
      for (std::size_t bit = 0; const Tap& tap : stencil_.terms[fold])
        ending.line("state.{} = {};", term_name(fold, bit++),
                    as_type(term_type(chain_, fold), tap, operand(stencil_.lag, tap)));
    for (int n = 0; n < std::ssize(stencil_.nodes); ++n)
      if (stencil_.nodes[n].history > 0) ending.line("remember(stage.{0}, {0});", name_of(n));
    if (stencil_.count(Kind::Chance) > 0) {
      stage_.line("i32 turns;");
      ending.line("++stage.turns;");
    }
    advance_.append(ending);
    if (ghost_columns_ > 0) {
      terms_.line("GhostColumns<{}, {}> ghosts;", chain_.as_bits ? "Word" : "bool", ghost_columns_);
      prepare_.line("terms.ghosts.find(strip);");
    }

    Writer out;
    out.line("static constexpr int before = {}, lag = {};", stencil_.before, stencil_.lag);
    write_block(out, "struct Terms", terms_, ";");
    write_block(out, "struct Stage", stage_, ";");
    write_block(
        out,
        "static GCAC_INLINE void prepare(Terms& terms, const auto& a, const Uniforms& u, const auto& strip)",
        prepare_);
    write_block(
        out,
        "static GCAC_INLINE void begin(Stage& stage, const auto& a, const Uniforms& u, const auto& strip)",
        begin_);
    write_block(
        out,
        "static GCAC_INLINE void advance(State& state, Stage& stage, const Terms& terms, const auto& a, "
        "const Uniforms& u, const auto& strip, i32 position)",
        advance_);
    return out;
  }

 private:
  const passes::Body& body_of(const Node& node) const { return stencil_.bodies[node.rule]; }
  bool changes_with_time(const Node& node) const {
    return (body_of(node).of(node.value).depends & passes::OnTime) != 0;
  }

  std::string type_of(const Node& node) const {
    if (chain_.as_bits) return "Word";
    if (!node.value) return layer_type(signature_, node.layer);
    const Instruction& instruction = body_of(node)[node.value];
    const bool is_moved = instruction.type == Type::Bool && instruction.op == Op::Select;
    return value_type(is_moved ? Type::Int : instruction.type, body_of(node).of(node.value).range);
  }

  std::string name_of(int index) const {
    const Node& node = stencil_.nodes[index];
    if (node.layer.field) return identifier(signature_.context().program[node.layer.field].name, index);
    if (node.kind == Kind::Digit || node.kind == Kind::Chance) return identifier("drawn", index);
    return identifier(node.value ? body_of(node)[node.value].name : "", index);
  }

  // Gates and operations share one loop over the patch for as long as none needs another's neighbours. That
  // keeps few values live, and a CPU's code short.
  void add_to_loop(int index, const std::string& expression, const std::string& comment = "") {
    advance_.line("Patch<{}, rows> {};", type_of(stencil_.nodes[index]), name_of(index));
    loop_.line("{}[i] = {};{}", name_of(index), expression, comment.empty() ? "" : "  // " + comment);
    in_loop_.insert(index);
  }

  void close_loop() {
    if (in_loop_.empty()) return;
    advance_.line("{}", signature_.target() == Target::Cuda || in_loop_.size() * chain_.policy.tile.rows <= 16
                            ? "GCAC_UNROLL"
                            : "GCAC_ROLLED");
    write_block(advance_, "for (int i = 0; i < 4 * rows; ++i)", std::exchange(loop_, {}));
    in_loop_.clear();
  }

  std::string moved(std::string_view direction, const std::string& patch) {
    const auto [entry, is_new] =
        moves_.try_emplace(patch, identifier(direction, std::ssize(stencil_.nodes) + std::ssize(moves_)));
    if (is_new) advance_.line("const auto {} = {};", entry->second, patch);
    return entry->second;
  }

  std::string move_text(std::string_view function, int distance, const std::string& patch) const {
    return formatted("{}{}<{}>({}, strip)", calls_moves(signature_, chain_) ? "call_" : "", function,
                     distance, patch);
  }

  std::string from_row(const std::string& patch, const Tap& tap, int delay) {
    if (tap.across == 0) return patch;
    const std::string_view side = tap.across < 0 ? "north" : "south";
    if (chain_.as_bits || std::abs(tap.across) > 1 ||
        !stencil_.crossings.contains({tap.node, delay, -tap.across}))
      return moved(side, move_text("from_row", tap.across, patch));
    return formatted("{}.{}", moved("rows", formatted("rows_beside({}, strip)", patch)), side);
  }

  std::string operand(int lag, const Tap& tap) {
    const Node& node = stencil_.nodes[tap.node];
    const int delay = stencil_.delay(lag, tap);
    std::string text = name_of(tap.node);
    if (node.kind == Kind::Column) text = (changes_with_time(node) ? "stage." : "terms.") + text;
    if (delay > 0) text = formatted("stage.{}[{}]", text, delay - 1);
    if ((tap.dx != 0 || tap.across != 0) && delay == 0 && in_loop_.contains(tap.node)) close_loop();
    // A row of values may have to cross between warps, so it does that once, before any shift.
    if (!chain_.as_bits) text = from_row(text, tap, delay);
    // A short shift goes a cell at a time, so that it shares the work of shorter ones.
    const int stride =
        std::abs(tap.dx) <= strategy::longest_shared_shift ? std::clamp(tap.dx, -1, 1) : tap.dx;
    for (int dx = 0; dx != tap.dx && node.kind >= Kind::Column; dx += stride)
      text = moved(stride < 0 ? "west" : "east", move_text("shifted", stride, text));
    if (chain_.as_bits) text = from_row(text, tap, delay);
    return tap.inverted ? "~" + text : text;
  }

  // A value that does not depend on cells, or one bit of it.
  std::string scalar(Scalars& scalars, const Node& node) const {
    if (chain_.as_bits) return formatted("({} >> {} & 1) != 0", scalars(node.value), node.index);
    return formatted("{}({})", type_of(node), scalars(node.value));
  }

  void write_term(Writer& out, const Node& node, const std::string& head) {
    Scalars scalars(signature_, body_of(node));
    out.open("{}", head);
    scalars.write(out, {node.value});
    out.line("return {};", scalar(scalars, node));
    out.close(");");
  }

  // A value that a rule assigned may be held in another width than its field.
  std::string as_layer(const Layer& layer, const Tap& tap, const std::string& patch) const {
    return as_type(layer_type(signature_, layer), tap, patch);
  }
  std::string as_type(const std::string& type, const Tap& tap, const std::string& patch) const {
    if (chain_.as_bits || type_of(stencil_.nodes[tap.node]) == type) return patch;
    return formatted("each<rows>([&](int i) {{ return {}({}[i]); }})", type, patch);
  }

  std::string boundary_fill(const Node& node, const std::string& patch, const std::string& position) {
    const auto [columns, rows] = node.ghosts;
    std::string filled =
        columns + rows == 0 ? patch
                            : formatted("with_ghosts<{}, {}>({}, terms.ghosts, strip)", columns, rows, patch);
    if (columns + rows > 0) ghost_columns_ = std::max({ghost_columns_, columns, 1});
    if (signature_.context().program[chain_.grid].axes_with(Boundary::Fixed) == 0) return filled;
    if (!std::exchange(fills_boundary_, true)) {
      terms_.line("Patch<{}, rows> inside;", chain_.as_bits ? "Word" : "bool");
      prepare_.line("terms.inside = columns_inside(strip);");
    }
    const int planes = chain_.as_bits ? signature_.schedule().storage[node.layer.field.index].bits : 1;
    std::string outside = signature_.default_of(node.layer.field, node.layer.index / planes);
    if (chain_.as_bits) outside = formatted("({} >> {} & 1) != 0", outside, node.layer.index % planes);
    return formatted("fill_boundary({}, {}, terms.inside, strip, {})", filled, outside, position);
  }

  std::string operation(const Node& node, const std::vector<std::string>& patches,
                        const std::string& position) {
    const passes::Body& body = body_of(node);
    Scalars scalars(signature_, body);
    scalars.distrusts_indices = true;
    std::vector<std::string> operands;
    auto patch = patches.begin();
    for (const Value operand : body[node.value].operands) {
      if (body.of(operand).is_uniform()) {
        operands.push_back(scalars(operand));
        continue;
      }
      // An earlier rule's value may be held in another width than this one expects.
      const Op op = body[node.value].op;
      const bool takes_number =
          body[operand].type == Type::Bool && (op == Op::Convert || (op == Op::Select && !operands.empty()));
      const bool converts =
          !takes_number &&
          type_of(stencil_.nodes[node.operands[patch - patches.begin()].node]) != scalars.type(operand);
      operands.push_back(converts ? formatted("{}({}[i])", scalars.type(operand), *patch) : *patch + "[i]");
      ++patch;
    }
    if (node.kind == Kind::Operation) return scalars.expression(node.value, operands);
    const Instruction& draw = body[node.value];
    if (draw.op == Op::DrawDigits) operands.push_back(std::to_string(draw.immediate));
    operands.insert(operands.begin() + 1,
                    formatted("strip.x(0, i % 4), strip.y({0}, i / 4), strip.z({0})", position));
    return formatted("{}({})", gcac::name_of(draw.op), joined(operands, ", "));
  }

  void write_node(int index) {
    const Node& node = stencil_.nodes[index];
    signature_.use_rule(hosts_of_bodies(chain_)[node.rule]);
    Scalars scalars(signature_, body_of(node));
    const std::string name = name_of(index),
                      position = node.lag == 0 ? "position" : formatted("position - {}", node.lag);
    std::vector<std::string> operands;
    operands.reserve(node.operands.size());
    for (const Tap& tap : node.operands) operands.push_back(operand(node.lag, tap));
    if ((node.kind == Kind::BoundaryFill || node.kind == Kind::Chance) &&
        std::ranges::any_of(node.operands, [&](const Tap& tap) { return in_loop_.contains(tap.node); }))
      close_loop();
    const auto define = [&](const std::string& value) { advance_.line("const auto {} = {};", name, value); };
    if (node.history > 0) stage_.line("Patch<{}, rows> {}[{}];", type_of(node), name, node.history);
    switch (node.kind) {
      case Kind::Zero: return define("everywhere<rows>(false)");
      case Kind::Uniform:
        return define(chain_.as_bits
                          ? formatted("everywhere<rows>({})", scalar(scalars, node))
                          : formatted("each<rows>([&](int) {{ return {}; }})", scalar(scalars, node)));
      case Kind::Column:
        (changes_with_time(node) ? stage_ : terms_).line("Patch<{}, rows> {};", type_of(node), name);
        return write_term(changes_with_time(node) ? begin_ : prepare_, node,
                          formatted("{}.{} = column_term(strip, [&](i32 x)",
                                    changes_with_time(node) ? "stage" : "terms", name));
      case Kind::Row:
        return write_term(advance_, node,
                          formatted("const auto {} = row_term(strip, {}, [&](i32 y, i32 z)", name, position));
      case Kind::Input: return define("state." + layer_name(signature_, node.layer));
      case Kind::BoundaryFill:
        return define(boundary_fill(node, as_layer(node.layer, node.operands[0], operands[0]), position));
      case Kind::Digit:
        return define(formatted("draw_digit(strip, {}, {}, {})", position, scalars(node.value), node.index));
      case Kind::Chance: {
        std::vector<std::string> thresholds;
        thresholds.reserve(node.thresholds.size());
        for (const Value threshold : node.thresholds) thresholds.push_back(scalars(threshold));
        const std::string odds = identifier("odds", index), all = joined(thresholds, ", ");
        stage_.line("Odds<{}, {}> {};", operands.size(), node.index, odds);
        begin_.line("stage.{} = Odds<{}, {}>::of({{{}}});", odds, operands.size(), node.index, all);
        // No compiler removes a loop with warp votes as dead code, so it is skipped while the pipeline fills.
        return define(
            formatted("stage.turns < {} ? everywhere<rows>(false) : draw_chances<{}, {}, {}>(strip, {}, "
                      "{}, stage.{}, {{{}}}, {{{}}})",
                      node.lag + node.before, node.is_of_one_colour, node.above, node.below, position,
                      scalars(node.value), odds, all, joined(operands, ", ")));
      }
      case Kind::Gate: {
        const std::string meaning = formula(node.table, operands);
        for (std::string& word : operands) word += "[i]";
        if (signature_.target() == Target::Cpu) return add_to_loop(index, formula(node.table, operands));
        operands.resize(3, operands.back());
        return add_to_loop(index, formatted("lop3<{:#04x}>({})", node.table, joined(operands, ", ")),
                           meaning);
      }
      case Kind::Operation:
      case Kind::Draw: return add_to_loop(index, operation(node, operands, position));
    }
  }

  KernelSignature& signature_;
  const StripChain& chain_;
  const Stencil& stencil_;
  Writer terms_, stage_, prepare_, begin_, advance_, loop_;
  std::set<int> in_loop_;
  std::map<std::string, std::string> moves_;
  bool fills_boundary_ = false;
  int ghost_columns_ = 0;
};

void write_state(Writer& code, KernelSignature& signature, const StripChain& chain) {
  code.open("struct State");
  for (const auto& [layer, tap] : chain.inner.outputs)
    code.line("Patch<{}, rows> {};", chain.as_bits ? "Word" : layer_type(signature, layer),
              layer_name(signature, layer));
  for (std::size_t fold = 0; fold < chain.inner.terms.size(); ++fold)
    for (std::size_t bit = 0; bit < chain.inner.terms[fold].size(); ++bit)
      code.line("Patch<{}, rows> {};", term_type(chain, fold), term_name(fold, bit));
  code.close(";");
  code.open("static GCAC_INLINE void load(State& state, const auto& a, const auto& strip, i32 position)");
  for (const auto& [layer, tap] : chain.inner.outputs)
    if (chain.reads(layer.field))
      code.line("load_patch(state.{}, {}, {}, strip, position);", layer_name(signature, layer),
                signature.input(layer.field), layer.index);
  code.close();
  if (chain.reflects_loads && chain.policy.depth > 1) {
    code.open("static GCAC_INLINE void mirror(State& state, const auto& strip)");
    for (const auto& [layer, tap] : chain.inner.outputs)
      if (chain.reads(layer.field))
        code.line("mirror_row_ends(state.{}, strip);", layer_name(signature, layer));
    code.close();
  }
  code.open(
      "static GCAC_INLINE void store(const State& state, const auto& a, const auto& strip, i32 position)");
  for (const auto& [layer, tap] : chain.inner.outputs)
    if (chain.written.contains(layer.field))
      code.line("{}store_patch(state.{}, {}, {}, strip, position);",
                chain.reads(layer.field) ? "" : "if (!a.job.is_followed) ", layer_name(signature, layer),
                signature.output(layer.field), layer.index);
  code.close();
  code.open("static GCAC_INLINE void swap(auto& a)");
  for (const FieldId field : chain.written)
    code.line("swap_copies({}, {});", signature.input(field), signature.output(field));
  code.close();
}

}  // namespace

Chain write_strips(Output& output, const StripChain& chain) {
  const Stencil &inner = chain.inner, &border = chain.border;
  const strategy::StripPolicy& policy = chain.policy;
  StripPlan plan{.grid = chain.grid,
                 .domain = output.schedule.context.domain(chain.grid),
                 .unit = chain.as_bits ? prelude::packet_cells : prelude::quad_cells,
                 .deep_tile = policy.tile,
                 .single_tile = policy.single_tile,
                 .side = std::max(inner.side, border.side),
                 .margin = std::max(inner.margin, border.margin),
                 .span = inner.before + inner.lag,
                 .overrun = policy.depth * std::max({inner.before, inner.lag, border.before, border.lag}) +
                            std::max({policy.unroll, policy.side_unroll, policy.border_unroll}) + 2};
  plan.length_percent = output.schedule.tuning.strips.value_or(100);
  plan.observations = chain.observations;
  if (chain.reflects_loads) plan.least_deep_width = policy.depth * plan.side;
  const Grid& grid = output.schedule.context.program[chain.grid];
  plan.clamps_shifts = chain.clamps[0] && policy.ragged_unroll > 0;
  plan.has_slow_flanks = policy.unroll > 0 && !policy.border_everywhere;
  if (policy.unroll + policy.side_unroll > 0 && grid.boundaries[grid.rank - 1] != Boundary::Wrap)
    plan.slow_rows = policy.depth * std::max({inner.before, inner.lag, border.before, border.lag});
  KernelSignature signature = output.signature();
  for (int rule = 0; rule < std::ssize(chain.rules); ++rule) {
    signature.use_rule(rule);
    signature.assign_uniform_fields(inner.bodies[rule]);
  }
  Writer code;
  code.line("template <int Rows, int Warps>");
  code.open("struct Chain");
  code.line("using G = {};", signature.grid_type(chain.grid));
  code.line("static constexpr int unit = {}, rows = Rows, warps = Warps, margin = {}, reflected_cells = {};",
            plan.unit, plan.margin, chain.reflects_loads ? std::max(plan.side, 1) : 0);
  code.line("static constexpr bool border_everywhere = {}, clamps_shifts = {}, clamps_tile = {};",
            policy.border_everywhere, chain.clamps[0], chain.clamps[1]);
  code.line("static GCAC_INLINE const G& grid(const auto& a) {{ return {}; }}", signature.grid(chain.grid));
  code.blank();
  write_state(code, signature, chain);
  write_observations(code, signature, chain);
  code.blank();
  const Writer inner_form = StepWriter(signature, chain, inner).members();
  const Writer border_form = StepWriter(signature, chain, border).members();
  write_block(code, "struct Inner", inner_form, ";");
  if (border_form.text() == inner_form.text())
    code.line("using Border = Inner;");
  else
    write_block(code, "struct Border", border_form, ";");
  if (policy.side_unroll > 0)
    write_block(code, "struct Side", StepWriter(signature, chain, chain.side.value()).members(), ";");
  code.close(";");

  const std::string name = output.name_of(chain.as_bits ? "planes" : "stream", chain.rules[0]);
  // The unrollings are those of Inner, Side and Border.
  const auto pass = [&](int depth, std::array<int, 3> unroll, Width widths) {
    constexpr std::array width_names = {"Any", "Aligned", "Ragged"};
    const Tile tile = plan.tile(depth);
    return signature.kernel(
        code, formatted("{}_depth_{}{}", name, depth, widths == Width::Ragged ? "_ragged" : ""), depth,
        threads_of(tile),
        formatted("stream<Chain<{}, {}>, Width::{}, {}, {}, {}, {}>", tile.rows, tile.warps,
                  width_names[int(widths)], depth, unroll[0], unroll[1], unroll[2]));
  };
  // Only a torus has an Inner form beside a ragged kernel, and then needs no other.
  const bool has_ragged = policy.ragged_unroll > 0;
  std::vector passes = {
      pass(policy.depth,
           {policy.unroll, policy.side_unroll, has_ragged && policy.unroll > 0 ? 0 : policy.border_unroll},
           has_ragged ? Width::Aligned : Width::Any)};
  if (has_ragged)
    plan.ragged = pass(policy.depth,
                       policy.side_unroll > 0 ? std::array{0, policy.ragged_unroll, 1}
                                              : std::array{0, 0, policy.ragged_unroll},
                       Width::Ragged);
  if (policy.depth > 1) passes.push_back(pass(1, {0, 0, 1}, Width::Any));
  if (policy.resident)
    plan.resident = signature.kernel(code, name + "_resident", 0, resident_threads,
                                     formatted("stay_resident<Chain<1, 1>, {}>", policy.resident_inner));
  output.add(signature, name, code);
  output.use_for_target("lanes");
  if (inner.count(Kind::Digit) + inner.count(Kind::Chance) + border.count(Kind::Digit) +
          border.count(Kind::Chance) >
      0)
    output.headers.insert("strips_of_digits.hpp");
  if (std::ranges::any_of(border.nodes, [](const Node& node) { return node.ghosts != std::array{0, 0}; }))
    output.headers.insert("strips_with_ghosts.hpp");
  if (calls_moves(signature, chain)) output.headers.insert("strips_calling_cpu.hpp");
  if (!chain.observations.empty()) output.headers.insert("strips_observing.hpp");
  output.headers.insert(chain.as_bits ? "strips_of_bits.hpp" : "strips_of_values.hpp");
  return {.rules = chain.rules,
          .uniforms = signature.host_code(),
          .written = {chain.written.begin(), chain.written.end()},
          .passes = std::move(passes),
          .cost = (inner.operations + 4) / (chain.as_bits ? 32 : 1),
          .form = std::move(plan)};
}

}  // namespace gcac::codegen
