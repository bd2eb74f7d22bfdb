#include "tools/gcac/compile_options.hpp"

#include "tools/gcac/runner/options.hpp"

namespace gcac {

void add_override_options(Command& command, sema::Options& overrides) {
  command.add(
      {.names = "-D,--define",
       .value = "NAME=VALUE",
       .help = "Override a constant",
       .take = [&](const std::string& text) { overrides.definitions.push_back(run::parse_assignment(text)); },
       .repeats = true});
  command.add({"--boundary", "B[,B[,B]]", "The first grid's boundary: wrap, fixed, clamp, mirror or endless",
               [&](const std::string& text) { overrides.boundaries = parse_boundaries(text); }});
}

void add_compile_options(Command& command, CompileOptions& options) {
  command.group = "Options";
  command.text("FILE", "", options.file, "A .rule program, the name of a shipped one, or a pattern");
  command.group = "Compiling";
  add_override_options(command, options.overrides);
  command.text("--rule", "STRING", options.rule,
               "A rule in Golly's notation, in place of FILE or of a pattern's own");
  command.choice("--strategy", {"auto", "general"}, options.strategy,
                 "general turns the specialised kernels off; the bits are the same");
  command.add(
      {"--schedule", "auto|model|LIST",
       "auto tunes a long run on a GPU; model keeps the compiler's choice; a list is what `gcac tune` prints",
       [&](const std::string& text) { options.set_schedule(text); }});
}

}  // namespace gcac
