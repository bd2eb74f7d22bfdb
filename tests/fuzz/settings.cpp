#include <stdexcept>

#include "compiler/sema/analyze.hpp"
#include "runtime/engine/tuning.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/temporary_folder.hpp"
#include "tests/fuzz/feeds.hpp"
#include "tools/gcac/runner/named_files.hpp"
#include "tools/gcac/runner/parameter_file.hpp"

namespace gcac::fuzz {
namespace {

void feed_json(const std::string& bytes) {
  static const ir::Unit unit = sema::analyze({"settings.rule", R"(program settings;
    enum Mood = (calm, wild);
    parameter rate: f32 = 1; parameter n: u4 = 1; parameter mood: Mood = calm; parameter on = true;
    parameter weights: i8[2][2] = [[0, 0], [0, 0]]; parameter rain: f64[] = [0];)"});
  static const TemporaryFolder folder;
  const std::string path = folder.path("fuzzed.json");
  write_file(path, bytes);
  for (const run::NamedFile& input : run::read_parameter_file(unit.program, path).inputs)
    if (input.in_memory) input.in_memory()->read_all<double>();
}

void feed_option(char letter, const std::string& value) {
  if (letter == 's') {
    const Tuning tuning = parse_tuning(value);
    ensure(parse_tuning(tuning_text(tuning)) == tuning, "a schedule reads back as itself");
  } else if (letter == 't') {
    io::TableOptions tables;
    tables.add(value);
    tables.of("a.csv:rain").filler();
  } else {
    (letter == 'i' ? run::parse_input : run::parse_output)(value);
  }
}

}  // namespace

// The value of --schedule, --table, --input or --output, after its first letter and a blank; else
// --parameters.
void feed_settings(const std::string& bytes) {
  if (bytes.size() < 2 || bytes[1] != ' ' || std::string_view("stio").find(bytes[0]) == bytes.npos)
    return feed_json(bytes);
  try {
    feed_option(bytes[0], bytes.substr(2));
  } catch (const std::invalid_argument& expected) {
    throw call_error("the option takes {}", expected.what());
  }
}

}  // namespace gcac::fuzz
