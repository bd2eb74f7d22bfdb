// The general strategy, and folds.

#include <algorithm>
#include <map>

#include "compiler/codegen/kernels.hpp"
#include "compiler/codegen/overlapped_loops.hpp"
#include "compiler/codegen/shared_draws.hpp"
#include "compiler/passes/accesses.hpp"
#include "compiler/passes/passes.hpp"
#include "runtime/engine/cells_launch.hpp"
#include "runtime/support/files.hpp"

namespace gcac::codegen {
namespace {

using passes::Body;
using Fold = RulePlan::Fold;

constexpr std::int64_t most_unrolled = 64;  // Elements of one field.
constexpr const char* fold_names[] = {"", "Sum", "RealSum", "Min", "Max"};
constexpr std::int64_t quads_reach = 8;

class CellsWriter {
 public:
  CellsWriter(Output& output, RuleId id)
      : output_(output),
        id_(id),
        kind_(output.schedule.rules[id.index].kind),
        body_(output.schedule.rules[id.index].body),
        tiling_(output.schedule.rules[id.index].tiling),
        program_(output.schedule.context.program),
        signature_(output.signature()),
        scalars_(signature_, body_),
        draws_(body_) {
    plan_.grid = body_.grid;
    plan_.cost = 1 + strategy::cost_of(body_);
    scalars_.special = [this](Value value) { return special(value); };
    scalars_.special_loop = [this](Writer& out, const std::vector<Value>& loop) {
      const bool overlaps = write_overlapped_loop(out, scalars_, signature_.context(), body_, loop);
      // Otherwise ptxas saves registers by putting off each trip's loads.
      if (overlaps) least_blocks_ = 2;
      return overlaps;
    };
    survey();
  }

  RulePlan write() {
    const std::string name = output_.name_of(kind_ == ir::Rule::Kind::Update ? "foreach" : "fold", id_);
    std::vector<std::pair<std::string, std::string>> entries;
    signature_.assign_uniform_fields(body_);
    if (const auto& on_bytes = output_.schedule.rules[id_.index].on_bytes) {
      write_bytes(code_, signature_, *on_bytes);
      output_.headers.insert("bytes_cuda.hpp");
      plan_.cells_per_thread = prelude::group_cells;
      plan_.whole_warps = false;
      entries.emplace_back(name + "_own", "update_cells<Own>");
    } else if (plan_.is_tally) {
      entries.emplace_back(name + "_terms", write_tally());
    } else if (kind_ == ir::Rule::Kind::Update) {
      for (const auto& [phase, title] :
           {std::pair(Phase::Own, "Own"), {Phase::Claims, "Claims"}, {Phase::Links, "Links"}})
        if (write_update(phase, title))
          entries.emplace_back(name + "_" + lower_case(title),
                               tiling_ ? "update_tiles<Tiles, Own>" : formatted("update_cells<{}>", title));
    } else if (const std::string call = write_fold(); !call.empty()) {
      entries.emplace_back(name + "_terms", call);
    }
    if (tiling_) {
      plan_.tile = tiling_->tile;
      output_.headers.insert("tiles_cuda.hpp");
    }
    for (const auto& [kernel, call] : entries)
      plan_.kernels.push_back(signature_.kernel(
          code_, kernel, 1, tiling_ ? tiling_->tile.threads() : cell_threads, call, least_blocks_));
    if (!entries.empty()) {
      output_.use_for_target("cells");
      output_.add(signature_, name, code_);
    }
    plan_.uniforms = signature_.host_code()[0];
    return std::move(plan_);
  }

 private:
  enum class Phase { Own, Claims, Links };

  // What a GPU thread keeps of one row.
  struct Row {
    std::string name;
    passes::Range quads = {0, 0};
  };

  void survey() {
    for (const auto& [field, access] : accesses_.fields) {
      if (access.is_stored) stored_.insert(field);
      const bool in_place = !access.is_read_elsewhere && !body_.has(Op::LinkWrite);
      if (access.is_written())
        plan_.writes.push_back({field, in_place, !access.is_stored, access.is_claimed});
    }
    if (kind_ == ir::Rule::Kind::Update && accesses_.is_local)
      plan_.locality = {signature_.context().domain(body_.grid), reach_,
                        accesses_.read_bytes + accesses_.stored_bytes};
    const bool stores_planes =
        std::ranges::any_of(stored_, [&](FieldId field) { return signature_.is_on_planes(field); });
    plan_.is_tally = signature_.target() == Target::Cuda && body_.has(Op::LinkWrite) &&
                     program_.is_tally(plan_.writes[0].field);
    plan_.whole_warps = stores_planes || !draws_.empty() || plan_.is_tally || kind_ != ir::Rule::Kind::Update;
    // One cell a thread: a large cell keeps enough loads in flight, and a slow one needs the occupancy.
    // But a warp can skip a colour only if each thread has both.
    const std::optional<int> wished =
        output_.schedule.rules[id_.index].in_step ? output_.schedule.tuning.cells : std::nullopt;
    if (!plan_.whole_warps &&
        (wished ? *wished < prelude::quad_cells : accesses_.stored_bytes >= 24 || plan_.cost > 300) &&
        std::ranges::none_of(body_.code.instructions, passes::skips_a_colour))
      plan_.cells_per_thread = 1;
    plan_.shares_rows = shares_rows();
    if (plan_.cells_per_thread != 4) return;
    draws_.share_words();
    for (const Value link : accesses_.links)
      if (body_[link].op == Op::LoadNear) add_to_row(body_[link]);
  }

  bool shares_rows() const {
    std::map<std::pair<FieldId, Bits>, std::pair<std::int64_t, std::int64_t>> rows;  // By array.
    return std::ranges::any_of(accesses_.links, [&](Value link) {
      const Instruction& load = body_[link];
      if (load.op != Op::LoadNear) return true;
      const Coordinates offset = body_.offset(load);
      const std::pair row(offset[1], offset[2]);
      return rows.try_emplace({load.field(), load.immediate}, row).first->second != row;
    });
  }

  void add_to_row(const Instruction& load) {
    const FieldId field = load.field();
    const auto [dx, dy, dz] = body_.offset(load);
    const auto write = std::ranges::find(plan_.writes, field, &FieldWrite::field);
    if (signature_.is_on_planes(field) || (write != plan_.writes.end() && write->in_place) ||
        std::abs(dx) > quads_reach)
      return;
    const Row first = {identifier(program_[field].name, std::ssize(rows_))};
    Row& row = rows_.try_emplace({field, load.immediate, dy, dz}, first).first->second;
    row.quads = row.quads.joined({dx >> 2, (dx + 3) >> 2});
  }

  std::string special(Value value) {
    const Instruction& instruction = body_[value];
    const FieldId field = instruction.field();
    switch (instruction.op) {
      case Op::LoadNear: {
        const auto [dx, dy, dz] = body_.offset(instruction);
        const std::string outside =
            dx == 0 && dy == 0 && dz == 0 ? "" : signature_.outside(field, instruction.immediate);
        const auto row = rows_.find({field, instruction.immediate, dy, dz});
        return formatted(
            "read_near<{}, {}, {}>({}, {}, at, {}, {}{})", dx, dy, dz, signature_.input(field),
            signature_.grid(body_.grid),
            row != rows_.end() && std::abs(dx) <= quads_reach ? "quads." + row->second.name : "NoQuads()",
            instruction.immediate, outside);
      }
      case Op::Load: return read_text(signature_, body_, value, scalars_.operands(value));
      case Op::Bound:
        if (!passes::reach_of(signature_.context(), body_, instruction)) return "";
        return formatted("At::is_inner ? {} : {}", scalars_(instruction.operands[0]),
                         scalars_.expression(value, scalars_.operands(value)));
      case Op::DrawChance:
      case Op::DrawDigits:
      case Op::DrawBelow:
      case Op::DrawWords: return draws_.expression(value, scalars_.operands(value));
      case Op::Store:
        return formatted("next.{}[{}] = {}", signature_.field_name(field), scalars_(instruction.operands[0]),
                         scalars_(stored_value(program_, body_, instruction)));
      case Op::LinkWrite:
        if (plan_.is_tally)
          return "next = " +
                 counted(instruction, scalars_(instruction.operands[1]), scalars_(instruction.operands[4]));
        return link_write_text(signature_, body_, value, scalars_.operands(value), phase_ == Phase::Claims,
                               "at.row, x");
      default: return "";
    }
  }

  void open_rule(std::string_view title) {
    code_.open("struct {}", title);
    code_.line("static constexpr int reach[3] = {{{}, {}, {}}}, width = {};", reach_[0], reach_[1], reach_[2],
               plan_.cells_per_thread);
    code_.line("static GCAC_INLINE auto& grid(const auto& a) {{ return {}; }}", signature_.grid(body_.grid));
    draws_.describe(code_, scalars_);
  }

  void open_cell() {
    code_.open("struct Quads");
    for (const auto& [key, row] : rows_)
      code_.line("RowQuads<{}, {}, {}> {};", stored_type(program_[std::get<FieldId>(key)].type),
                 row.quads.low, row.quads.high, row.name);
    code_.close(";");
    code_.blank();
    code_.line("template <class At>");
    code_.open("static GCAC_INLINE Result cell(const auto& a, const At& at, [[maybe_unused]] Quads& quads)");
    code_.line("[[maybe_unused]] const Uniforms& u = a.steps[0];");
    code_.line("[[maybe_unused]] const i32 x = at.x, y = at.y, z = at.z;");
  }

  bool write_update(Phase phase, std::string_view title) {
    phase_ = phase;
    std::vector<Value> roots;
    for (Value at{0}; at.index < body_.code.size(); ++at.index) {
      const Instruction& effect = body_[at];
      const bool is_own = effect.op == Op::Store && stored_.contains(effect.field());
      const bool is_link = effect.op == Op::LinkWrite &&
                           (phase == Phase::Links || Combine(effect.immediate) == Combine::Assign);
      if (phase == Phase::Own ? is_own : is_link) roots.push_back(at);
    }
    if (roots.empty()) return false;
    if (phase != Phase::Own) output_.headers.insert("links.hpp");
    if (signature_.target() == Target::Cpu) {
      write_vectors(code_, output_, signature_, body_, {std::string(title), roots, phase == Phase::Claims});
      return true;
    }
    const std::set<FieldId> stored = phase == Phase::Own ? stored_ : std::set<FieldId>();
    open_rule(title);
    code_.open("struct Result");
    for (const FieldId field : stored)
      code_.line("{} {}[{}];", stored_type(program_[field].type), signature_.field_name(field),
                 program_[field].length());
    code_.close(";");
    open_cell();
    code_.line("Result next = {{}};");
    scalars_.write(code_, roots);
    code_.line("return next;");
    code_.close();
    code_.blank();
    code_.open("static GCAC_INLINE void store(const auto& a, const auto& cells)");
    for (const FieldId field : stored) {
      code_.line("{}", program_[field].length() <= most_unrolled ? "GCAC_UNROLL" : "GCAC_ROLLED");
      code_.line(
          "for (int n = 0; n < {}; ++n) cells.store({}, grid(a), n, [n](const Result& next) {{ return "
          "next.{}[n]; }});",
          program_[field].length(), signature_.output(field), signature_.field_name(field));
    }
    code_.close();
    code_.close(";");
    if (tiling_) write_tiles(code_, signature_, body_, *tiling_, roots);
    return true;
  }

  // What a tally's kernel takes for one cell.
  std::string counted(const Instruction& write, const std::string& bin, const std::string& term) {
    if (Combine(write.immediate) == Combine::AddReal)
      return formatted("in_limbs<{}>({}, {})", scalars_.type(write.operands[4]), bin, term);
    return formatted("Counted<{0}>{{i32({1}), {{{0}({2})}}}}", stored_type(program_[write.field()].type), bin,
                     term);
  }

  // Returns the kernel's call.
  std::string write_tally() {
    std::vector<Value> writes;
    for (Value at{0}; at.index < body_.code.size(); ++at.index)
      if (body_[at].op == Op::LinkWrite) writes.push_back(at);
    const FieldId tally = plan_.writes[0].field;
    output_.headers.insert("tallies_cuda.hpp");
    open_rule("Terms");
    code_.line("using Result = decltype({});", counted(body_[writes[0]], "0", "0"));
    code_.line("static GCAC_INLINE auto& tally(const auto& a) {{ return {}; }}", signature_.output(tally));
    code_.line("static GCAC_INLINE auto& bins(const auto& a) {{ return {}; }}",
               signature_.grid(program_[tally].grid));
    open_cell();
    code_.line("Result next;");
    scalars_.write(code_, writes);
    code_.line("return next;");
    code_.close();
    code_.close(";");
    const auto how = Combine(body_[writes[0]].immediate);
    const Fold fold = how == Combine::Min ? Fold::Min : how == Combine::Max ? Fold::Max : Fold::Sum;
    return formatted("tally_cells_of<Terms, Fold::{}>", fold_names[int(fold)]);
  }

  // Returns the kernel's call, or nothing if the host can do it all.
  std::string write_fold() {
    using Kind = ir::Rule::Kind;
    const Value term = body_.code.results[0];
    plan_.fold_type = body_[term].type;
    if (body_.of(term).is_uniform() && (kind_ == Kind::Any || kind_ == Kind::All)) {
      plan_.fold = Fold::OnHost;
      signature_.given(body_, term);
      return "";
    }
    plan_.fold = kind_ == Kind::Sum         ? is_real(plan_.fold_type) ? Fold::RealSum : Fold::Sum
                 : kind_ == Kind::Histogram ? Fold::Histogram
                 : kind_ == Kind::Min || kind_ == Kind::All ? Fold::Min
                                                            : Fold::Max;
    const auto call_of = [&](std::string_view unit, std::string_view rule) {
      if (plan_.fold != Fold::Histogram)
        return formatted("fold_{}_of<{}, Fold::{}>", unit, rule, fold_names[int(plan_.fold)]);
      output_.use_for_target("histograms");
      return formatted(
          "count_{}_of<{}, {}>", unit, rule,
          std::clamp<std::int64_t>(body_.of(term).range.high, 0, prelude::most_histogram_bins - 1) + 1);
    };
    if (const auto& gates = output_.schedule.rules[id_.index].bit_fold) {
      write_words(gates->body, gates->gates);
      return call_of("packets", "Words");
    }
    const std::string call = call_of("cells", "Term");
    if (signature_.target() == Target::Cpu) {
      write_vectors(code_, output_, signature_, body_, {"Term", {term}});
      return call;
    }
    open_rule("Term");
    code_.line("using Result = {};", scalars_.type(term));
    open_cell();
    scalars_.write(code_, {term});
    code_.line("return {};", scalars_(term));
    code_.close();
    code_.close(";");
    return call;
  }

  void write_words(const Body& body, const strategy::BitRule& rule) {
    plan_.cells_per_thread = prelude::packet_cells;
    plan_.cost = 0.2;
    const logic::Network& network = rule.circuit.network;
    const auto name = [](logic::Signal signal) {
      return formatted("{}w{}", signal.complemented() ? "~" : "", signal.node());
    };
    code_.open("struct Words");
    code_.line("static GCAC_INLINE auto& grid(const auto& a) {{ return {}; }}", signature_.grid(body.grid));
    code_.line("static constexpr int bits = {};", rule.result.size());
    code_.line("static constexpr bool is_signed = {};", body.of(body.code.results[0]).range.low < 0);
    code_.open("static GCAC_INLINE void term(const auto& a, i64 row, i32 column, int k, u32* words)");
    code_.line("[[maybe_unused]] const Uniforms& u = a.steps[0];");
    code_.line("[[maybe_unused]] const u32 w0 = 0;");
    for (logic::NodeId id = 1; id < network.size(); ++id) {
      const logic::Node& node = network[id];
      std::vector<std::string> fanins;
      for (const logic::NodeId fanin : node.used_fanins()) fanins.push_back(name(logic::Signal(fanin)));
      if (node.is_gate())
        code_.line("const u32 w{} = {};", id, formula(node.table, fanins));
      else if (const strategy::Leaf& leaf = rule.leaves[node.input]; leaf.kind == strategy::Leaf::Kind::Term)
        code_.line("const u32 w{} = -u32({} >> {} & 1);", id, signature_.given(body, leaf.value), leaf.index);
      else
        code_.line("const u32 w{} = {}.packet(grid(a), {}, row, column).cell[k];", id,
                   signature_.input(leaf.layer.field), leaf.layer.index);
    }
    for (std::size_t bit = 0; bit < rule.result.size(); ++bit)
      code_.line("words[{}] = {};", bit, name(rule.circuit.outputs[rule.result[bit]]));
    code_.close();
    code_.close(";");
  }

  Output& output_;
  RuleId id_;
  ir::Rule::Kind kind_;
  const Body& body_;
  const std::optional<strategy::Tiling>& tiling_;
  const Program& program_;
  KernelSignature signature_;
  Scalars scalars_;
  SharedDraws draws_;
  Writer code_;
  RulePlan plan_;
  std::map<std::tuple<FieldId, Bits, Bits, Bits>, Row> rows_;  // By element, dy and dz.
  int least_blocks_ = 0;
  Phase phase_ = Phase::Own;
  passes::Accesses accesses_ = passes::accesses_of(signature_.context(), body_);
  const Coordinates& reach_ = accesses_.reach;
  std::set<FieldId> stored_;
};

}  // namespace

std::string read_text(KernelSignature& signature, const Body& body, Value load,
                      const std::vector<std::string>& operands) {
  const FieldId field = body[load].field();
  const Instruction& element = body[body[load].operands[0]];
  const std::int64_t last = signature.context().program[field].length() - 1;
  const auto known = element.op == Op::Constant
                         ? std::optional(std::clamp<std::int64_t>(element.immediate, 0, last))
                         : std::nullopt;
  return formatted("read({}, {}, {}{})", signature.input(field),
                   signature.grid(signature.context().program[field].grid), joined(operands, ", "),
                   signature.outside(field, known, operands[0]));
}

std::string link_write_text(KernelSignature& signature, const Body& body, Value write,
                            const std::vector<std::string>& operands, bool claims, const std::string& place) {
  const FieldId field = body[write].field();
  const Field& declared = signature.context().program[field];
  const std::string where = formatted("{}, {}, {}, {}, {}", signature.grid(declared.grid), operands[0],
                                      operands[1], operands[2], operands[3]);
  constexpr const char* combinations[] = {"", "Add", "Min", "Max", "And", "Or", "Xor"};
  if (Combine(body[write].immediate) == Combine::AddReal)
    return formatted("add_to_limbs<{}>({}, {}, chunk.share, {}, {})",
                     value_type(body[body[write].operands[4]].type, {}), signature.output(field),
                     signature.grid(declared.grid), operands[1], operands[4]);
  if (signature.context().program[declared.grid].is_tally && signature.target() == Target::Cpu)
    return formatted("tally_at<Combine::{}>({}, {}, chunk.share, {}, {})",
                     combinations[body[write].immediate], signature.output(field),
                     signature.grid(declared.grid), operands[1], operands[4]);
  if (Combine(body[write].immediate) != Combine::Assign)
    return formatted("combine_at<Combine::{}, {}>({}, {}, {})", combinations[body[write].immediate],
                     declared.type.width, signature.output(field), where, operands[4]);
  const std::string claim =
      formatted("{}, claim_of({}, {}, a.job)", signature.claims(field), signature.grid(body.grid), place);
  if (claims) return formatted("claim_at({}, {})", claim, where);
  return formatted("assign_at({}, {}, {}, {})", signature.output(field), claim, where, operands[4]);
}

RulePlan write_cells(Output& output, RuleId rule) { return CellsWriter(output, rule).write(); }

}  // namespace gcac::codegen
