#include "compiler/notation/notation.hpp"

#include "compiler/sema/analyze.hpp"
#include "tests/fuzz/feeds.hpp"

void gcac::fuzz::feed_notation(const std::string& bytes) {
  const notation::Translation translation = notation::is_rule_file(bytes)
                                                ? notation::translate_rule_file(bytes, {.place = "fuzzed"})
                                                : notation::translate_rule(bytes, {.place = "fuzzed"});
  // Compiling is far slower than translating, so only a sample is compiled.
  if (translation.text.size() > 4000 || translation.range > 8 || std::hash<std::string>()(bytes) % 16 != 0)
    return;
  try {
    sema::analyze({"translated.rule", translation.text});
  } catch (const Error& refusal) {
    throw std::logic_error(formatted("a translation does not compile: {}", refusal.what()));
  }
}
