// A rule on a GPU's tiles; see runtime/prelude/tiles_cuda.hpp.

#include <algorithm>

#include "compiler/codegen/kernels.hpp"
#include "compiler/codegen/packs.hpp"

namespace gcac::codegen {
namespace {

class TileWriter final : Packs {
 public:
  TileWriter(KernelSignature& signature, const passes::Body& body, const strategy::Tiling& tiling)
      : Packs(signature, body), tiling_(tiling) {
    copies_ = tiling.tile.cells;
    // Entries that are known to be aligned are loaded four at a time.
    scalars_.special = [this, others = scalars_.special](Value value) {
      const Instruction& get = body_[value];
      if (get.op != Op::Get || program_[get.variable()].kind == Variable::Kind::Local) return others(value);
      if (tiling_.tables.contains(get.variable()))
        return formatted("{}.entries[{}]", staged(get.variable()), scalars_(get.operands[0]));
      return formatted("aligned({})[{}]", signature_.table(get.variable()), scalars_(get.operands[0]));
    };
  }

  void write(Writer& out, const std::vector<Value>& stores) {
    select(stores);
    const CellTile& tile = tiling_.tile;
    out.blank();
    out.open("struct Tiles");
    out.line("using Place = TilePlace<{}, {}, {}>;", tile.cells, tile.warps_across, tile.warps_down);
    out.open("static GCAC_INLINE void compute(const auto& a)");
    out.line("[[maybe_unused]] const Uniforms& u = a.steps[0];");
    out.line("const Place at({}, a.job);", signature_.grid(body_.grid));
    for (const VariableId table : tiling_.tables) {
      out.line("__shared__ StagedTable<{}, {}> {};", stored_type(program_[table].type),
               program_[table].length(), staged(table));
      out.line("{}.fill<32 * Place::warps>({});", staged(table), signature_.table(table));
    }
    for (const auto& [field, box] : tiling_.staged) {
      out.line("__shared__ Staged<typename decltype({})::Cell, Place, {}> {};", signature_.input(field),
               box_text(box), staged(field));
      out.line("{}.fill({}, {}, at, {});", staged(field), signature_.input(field),
               signature_.grid(program_[field].grid), outside_text(signature_, field, box.elements));
    }
    out.line("await_copies();");
    out.line("if (!at.is_in_grid) return;");
    out.line("[[maybe_unused]] const i32 width = {}.width, x = at.x, y = at.y, z = at.z;",
             signature_.grid(body_.grid));
    Packs::write(out);
    out.close();
    out.close(";");
  }

 private:
  std::string staged(FieldId field) const { return signature_.field_name(field) + "_tile"; }
  std::string staged(VariableId table) const {
    return identifier(program_[table].name, table.index) + "_copy";
  }

  std::string type(Value value) override { return scalars_.type(value); }
  std::string type(VariableId id) override { return local_type(program_[id]); }
  std::string mask_type() const override { return "bool"; }
  std::string live(int /*copy*/) override { return "true"; }
  std::string has_trip(Value /*loop*/, const std::string& /*trip*/, int /*copy*/) override {
    throw std::logic_error("the cells of a tile leave a loop together");
  }
  std::string as(const std::string& to, Value value, int copy) override {
    return to == type(value) ? name(value, copy) : formatted("{}({})", to, name(value, copy));
  }

  std::string expression(Value value, int copy) override {
    const Instruction& instruction = body_[value];
    const Op op = instruction.op;
    if (op == Op::Coordinate) return formatted("minimum(x + {}, width - 1)", copy);
    if (const auto near = near_.find(value); near != near_.end()) {
      const auto& [box, element, offsets] = near->second;
      return formatted("{}.read(at, {}, {}, {}, {}, {})", staged(instruction.field()), total(element), copy,
                       total(offsets[0]), total(offsets[1]), total(offsets[2]));
    }
    std::vector<std::string> texts;
    texts.reserve(instruction.operands.size() + 4);
    for (const Value operand : instruction.operands) texts.push_back(name(operand, copy));
    if (op == Op::Load) return read_text(signature_, body_, value, texts);
    if (op == Op::Get && divergence_.varies(instruction.variable()))
      return variable(instruction.variable(), copy) +
             (program_[instruction.variable()].shape.empty() ? "" : formatted("[{}]", texts[0]));
    if (!is_draw(op)) return scalars_.expression(value, texts);
    if (op == Op::DrawDigits) texts.push_back(std::to_string(instruction.immediate));
    texts.insert(texts.begin() + 1, {formatted("x + {}", copy), "y", "z"});
    return formatted("called<{}>({})", name_of(op), joined(texts, ", "));
  }

  void write_effect(Writer& out, Value effect) override {
    const Instruction& instruction = body_[effect];
    const Value index = instruction.operands[0], value = instruction.operands[1];
    std::vector<std::string> cells;
    for (int copy = 0; copy < copies_; ++copy) {
      if (instruction.op == Op::Set)
        out.line("if ({}) {}[{}] = {};", mask(copy), variable(instruction.variable(), copy),
                 name(index, copy), name(value, copy));
      else
        cells.push_back(as(stored_type(program_[instruction.field()].type), value, copy));
    }
    if (instruction.op == Op::Store)
      out.line("at.write({}, {}, {}, {{{}}});", signature_.output(instruction.field()),
               signature_.grid(body_.grid), scalars_(index), joined(cells, ", "));
  }

  // Trips that are unrolled together share most of their loads.
  std::string open_shared_loop(Writer& out, Value loop) override {
    const Value first = body_[loop].operands[0], last = body_[loop].operands[1];
    bool slides = false;
    Value at{loop.index + 1};
    for (; body_[at].op < Op::If; ++at.index)
      if (const auto near = near_.find(at); near != near_.end())
        slides |= std::ranges::count(near->second.offsets[0].terms, loop, &passes::Sum::Term::value) > 0;
    if (!slides || body_[at].op != Op::End ||
        !body_.of(first).range.joined(body_.of(last).range).within(-0x10000, 0x10000)) {
      // A second trip hides the latency of the first one's loads.
      out.line("#pragma unroll {}", body_[at].op == Op::End ? std::min(tiling_.unroll, 2) : 1);
      return Packs::open_shared_loop(out, loop);
    }
    out.open("in_groups<{}>({}, {}, [&](const i32 {})", std::min(tiling_.unroll, copies_), scalars_(first),
             scalars_(last), scalars_(loop));
    return ");";
  }

  const strategy::Tiling& tiling_;
};

}  // namespace

void write_tiles(Writer& code, KernelSignature& signature, const passes::Body& body,
                 const strategy::Tiling& tiling, const std::vector<Value>& stores) {
  TileWriter(signature, body, tiling).write(code, stores);
}

void add_staged_links(Links& links, const passes::Context& context, const strategy::RuleSchedule& rule) {
  for (const auto& [field, box] : rule.tiling.value().staged) {
    const passes::Range rows = box.along[context.program[rule.body.grid].rank - 1];
    for (std::int64_t offset = rows.low; offset <= rows.high; ++offset)
      links.links.push_back({field, false, {}, offset, rule.line});
  }
}

}  // namespace gcac::codegen
