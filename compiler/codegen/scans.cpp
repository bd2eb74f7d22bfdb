// Rules that only add up a window of another grid. Their kernels keep a running sum.

#include "compiler/codegen/kernels.hpp"
#include "runtime/engine/cells_launch.hpp"

namespace gcac::codegen {

RulePlan write_scan(Output& output, RuleId id) {
  const ir::Scan& scan = output.unit[id].scan.value();
  const passes::Context& context = output.schedule.context;
  const Field& sums = context.program[scan.to];
  Frame frame = output.frame();
  Writer code;
  const auto member = [&](std::string_view name, const std::string& argument) {
    code.line("static GCAC_INLINE auto& {}(const auto& a) {{ return {}; }}", name, argument);
  };
  code.open("struct Scan");
  member("grid", frame.grid(sums.grid));
  member("to", frame.output(scan.to));
  member("source", frame.grid(context.program[scan.from].grid));
  member("from", frame.input(scan.from));
  const auto [dx, dy, dz] = scan.direction;
  code.line("static constexpr int dx = {}, dy = {}, dz = {}, x = {}, y = {}, z = {}, elements = {};", dx, dy,
            dz, scan.start[0], scan.start[1], scan.start[2], sums.length());
  code.line("static constexpr bool is_prefix = {};", !scan.length);
  code.line("using Sum = u{};", 8 * sums.type.bytes());
  code.line("static constexpr Sum mask = Sum({});",
            literal(Type::Int, sums.type.lowest() < 0 ? -1 : sums.type.highest()));
  passes::Simplifier host(context, {});
  const passes::Body length =
      host.finish({scan.length ? host.add(Op::Get, {host.integer(0)}, scan.length.index) : host.integer(0)});
  code.open("static GCAC_INLINE i32 length(const auto& a)");
  code.line("[[maybe_unused]] const Uniforms& u = a.steps[0];");
  code.line("return i32({});", Scalars(frame, length)(length.code.results[0]));
  code.close();
  code.close(";");

  const std::string name = output.name_of("scan", id);
  RulePlan plan{.grid = sums.grid,
                .writes = {{scan.to, true}},
                .cells_per_thread = 32,
                .cost = 2 * double(sums.length())};
  plan.kernels = {frame.kernel(code, name + "_sums", 1, cell_threads,
                               dy == 0 && dz == 0 ? "scan_rows<Scan>" : "scan_strips<Scan>")};
  output.use_for_target("scans");
  frame.write(output.writer, name, code);
  plan.uniforms = frame.host_code()[0];
  return plan;
}

}  // namespace gcac::codegen
