#include "runtime/jit/source_parts.hpp"

#include <algorithm>
#include <atomic>

#include "runtime/cpu/parallel_for.hpp"

namespace gcac::jit {
namespace {

constexpr int most_parts = 8;
// See prelude/fields.hpp.
constexpr std::string_view kept = "\nGCAC_KERNEL(", left_out = "\nGCAC_KERNEL_ELSEWHERE(";

std::atomic<int> sources_in_work = 0;

// The text before the first kernel, and then each kernel's, up to the next.
std::vector<std::string_view> pieces_of(std::string_view source) {
  // A batch kernel calls all the others.
  if (source.starts_with("#define GCAC_BATCH")) return {source};
  std::vector<std::string_view> pieces;
  for (std::size_t at = source.find(kept); at != source.npos; at = source.find(kept)) {
    pieces.push_back(source.substr(0, at));
    source.remove_prefix(at + kept.size());
  }
  pieces.push_back(source);
  return pieces;
}

}  // namespace

SourceParts::SourceParts(std::string_view source) {
  const std::vector<std::string_view> pieces = pieces_of(source);
  const int kernels = int(pieces.size()) - 1;
  const int parts =
      std::max(1, std::min({kernels, most_parts, cpu::default_threads() / (sources_in_work + 1)}));
  for (int part = 0; part < parts; ++part) {
    std::string& text = texts_.emplace_back(pieces[0]);
    for (int kernel = 0; kernel < kernels; ++kernel)
      text.append(kernel % parts == part ? kept : left_out).append(pieces[kernel + 1]);
  }
  ++sources_in_work;
}

SourceParts::~SourceParts() { --sources_in_work; }

}  // namespace gcac::jit
