#include "runtime/engine/fold_results.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gcac {
namespace {

// Folds' results wait in this many words, which are cleared together.
constexpr std::int64_t result_words = 1 << 13;

// Adds each `length` neighbouring reals as a pairwise tree.
void add_in_pairs(std::vector<Bits>& terms, std::int64_t length) {
  const std::int64_t sums = std::ssize(terms) / length;
  for (std::int64_t sum = 0; sum < sums; ++sum) {
    Bits* const part = &terms[sum * length];
    for (std::int64_t stride = 1; stride < length; stride *= 2)
      for (std::int64_t at = 0; at + stride < length; at += 2 * stride)
        part[at] = bits_of(as_f64(part[at]) + as_f64(part[at + stride]));
    terms[sum] = part[0];
  }
  terms.resize(sums);
}

Bits from_order_key(std::uint64_t key, bool lowest, Type type) {
  if (!is_real(type)) return prelude::integer_of_key(key, lowest);
  return bits_of(type, prelude::real_of_key(key, lowest));
}

Folded counts_of(Split* split, std::span<const Bits> own_words) {
  Folded counts(own_words.begin(), own_words.end());
  if (split == nullptr) return counts;
  counts = split->gather(std::move(counts));
  for (std::size_t n = own_words.size(); n < counts.size(); ++n) counts[n % own_words.size()] += counts[n];
  counts.resize(own_words.size());
  return counts;
}

}  // namespace

Folded finished_fold(const RulePlan& rule, int rank, const prelude::Shape& shape, Split* split,
                     std::span<const Bits> own_words) {
  if (rule.fold == RulePlan::Fold::Histogram) return counts_of(split, own_words);
  std::vector<Bits> words(own_words.begin(), own_words.end());
  const std::array lengths = {shape.fold_chunks, shape.height, shape.depth};
  // What is left is a sum for each position along the last axis, or for each chunk of it.
  if (rule.fold == RulePlan::Fold::RealSum)
    for (int axis = 0; axis < rank - 1; ++axis) add_in_pairs(words, lengths[axis]);
  if (split != nullptr) words = split->gather(std::move(words));
  if (words.empty()) return Folded{0};
  if (rule.fold == RulePlan::Fold::Sum)
    return Folded{std::accumulate(words.begin(), words.end(), Bits(0), prelude::wrapping_add)};
  if (rule.fold != RulePlan::Fold::RealSum)
    return Folded{from_order_key(std::ranges::max(words, {}, [](Bits key) { return std::uint64_t(key); }),
                                 rule.fold == RulePlan::Fold::Min, rule.fold_type)};
  add_in_pairs(words, std::ssize(words));
  return Folded{words[0]};
}

std::size_t PendingResults::add(std::int64_t words, Finish finish) {
  const auto bytes = std::int64_t(sizeof(Bits));
  if (!memory_ || (used_ + words) * bytes > std::int64_t(memory_->size())) {
    collect();
    const auto size = std::size_t(
        std::max(result_words, std::min(64 * words, std::max<std::int64_t>(words, 1 << 20))) * bytes);
    if (!memory_ || memory_->size() < size)
      memory_ = device_.allocate(size);
    else
      memory_->clear();
    used_ = collected_ = 0;
  }
  started_.push_back({words, std::move(finish)});
  return std::exchange(used_, used_ + words) * bytes;
}

void PendingResults::add_known(Bits result) {
  started_.push_back({0, [result](auto /*words*/) { return Folded{result}; }});
}

std::vector<Folded> PendingResults::take() {
  collect();
  return std::exchange(finished_, {});
}

void PendingResults::collect() {
  // What the host knows by itself ends no pass.
  if (used_ > collected_) flush_();
  std::vector<Bits> all(used_ - collected_);
  if (!all.empty()) memory_->download(collected_ * sizeof(Bits), std::as_writable_bytes(std::span(all)));
  collected_ = used_;
  std::span<const Bits> left = all;
  for (const auto& [words, finish] : started_) {
    finished_.push_back(finish(left.first(words)));
    left = left.subspan(words);
  }
  started_.clear();
}

}  // namespace gcac
