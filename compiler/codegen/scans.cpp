// Rules that only add up cells of another grid: a window, as a running sum, or a list of taps.

#include "compiler/codegen/kernels.hpp"
#include "runtime/engine/cells_launch.hpp"

namespace gcac::codegen {
namespace {

class SumsWriter {
 public:
  SumsWriter(Output& output, RuleId id, FieldId from, FieldId to)
      : output_(output), context_(output.schedule.context), id_(id), to_(to), signature_(output.signature()) {
    const Field& sums = context_.program[to];
    code_.open("struct Sums");
    member("grid", signature_.grid(sums.grid));
    member("to", signature_.output(to));
    member("source", signature_.grid(context_.program[from].grid));
    member("from", signature_.input(from));
    code_.line("using Sum = u{};", 8 * sums.type.bytes());
    code_.line("static constexpr Sum mask = Sum({});",
               literal(Type::Int, sums.type.lowest() < 0 ? -1 : sums.type.highest()));
    code_.line("static constexpr int elements = {};", sums.length());
  }

  RulePlan write(const ir::Scan& scan) {
    const auto [dx, dy, dz] = scan.direction;
    const auto [x, y, z] = scan.start;
    code_.line("static constexpr int dx = {}, dy = {}, dz = {}, x = {}, y = {}, z = {};", dx, dy, dz, x, y,
               z);
    code_.line("static constexpr bool is_prefix = {};", !scan.length);
    number("length", scan.length ? given(scan.length) : "0");
    return finish(dy == 0 && dz == 0 ? "scan_rows" : "scan_strips", 32, 2);
  }

  RulePlan write(const ir::Gather& gather) {
    number("count", given(gather.count));
    // An axis that the grid lacks has no table of offsets.
    std::vector<std::string> tap(3, "0");
    for (int axis = 0; axis < context_.program[context_.program[gather.from].grid].rank; ++axis)
      tap[axis] =
          formatted("i32({}[n] - {})", signature_.table(gather.offsets[axis]), given(gather.origin[axis]));
    code_.open("static GCAC_INLINE Tap<Sum> tap(const auto& a, i32 n)");
    code_.line("[[maybe_unused]] const Uniforms& u = a.steps[0];");
    code_.line("return {{{}, Sum({}[n])}};", joined(tap, ", "), signature_.table(gather.weights));
    code_.close();
    return finish("gather_taps", 8, std::min(double(context_.variables[gather.count.index].high), 200.0));
  }

 private:
  void member(std::string_view name, const std::string& argument) {
    code_.line("static GCAC_INLINE auto& {}(const auto& a) {{ return {}; }}", name, argument);
  }

  void number(std::string_view name, const std::string& text) {
    code_.open("static GCAC_INLINE i32 {}(const auto& a)", name);
    code_.line("[[maybe_unused]] const Uniforms& u = a.steps[0];");
    code_.line("return i32({});", text);
    code_.close();
  }

  std::string given(VariableId variable) {
    passes::Simplifier host(context_, {});
    const passes::Body body = host.finish({host.add(Op::Get, {host.integer(0)}, variable.index)});
    return Scalars(signature_, body)(body.code.results[0]);
  }

  // The kernel deals its tasks out to as many warps as `cells_per_thread` gives it.
  RulePlan finish(std::string_view loop, int cells_per_thread, double cost) {
    const Field& sums = context_.program[to_];
    const std::string name = output_.name_of(loop, id_);
    code_.close(";");
    RulePlan plan{.grid = sums.grid,
                  .writes = {{to_, true}},
                  .cells_per_thread = cells_per_thread,
                  .cost = cost * double(sums.length())};
    plan.kernels = {signature_.kernel(code_, name + "_sums", 1, cell_threads, formatted("{}<Sums>", loop))};
    output_.use_for_target("scans");
    output_.add(signature_, name, code_);
    plan.uniforms = signature_.host_code()[0];
    return plan;
  }

  Output& output_;
  const passes::Context& context_;
  RuleId id_;
  FieldId to_;
  KernelSignature signature_;
  Writer code_;
};

}  // namespace

std::optional<RulePlan> write_sums(Output& output, RuleId id) {
  if (id.index >= std::ssize(output.unit.rules)) return std::nullopt;
  if (const auto& scan = output.unit[id].scan)
    return SumsWriter(output, id, scan->from, scan->to).write(*scan);
  if (const auto& gather = output.unit[id].gather)
    return SumsWriter(output, id, gather->from, gather->to).write(*gather);
  return std::nullopt;
}

}  // namespace gcac::codegen
