#pragma once

#include <cstdint>
#include <vector>

namespace gcac::plane {

// Records of one length, each kept once. Number 0 is the first that was added.
class Records {
 public:
  explicit Records(std::size_t words) : words_(words), slots_(1024) {}

  std::uint32_t size() const { return size_; }
  std::size_t words() const { return words_; }
  std::size_t bytes() const { return 8 * (data_.capacity() + slots_.size()); }
  // Until the next record is added.
  const std::uint64_t* operator[](std::uint32_t number) const { return &data_[number * words_]; }

  std::uint32_t add(const std::uint64_t* record) { return add(record, prepare(record)); }

  // Returns the hash. If many are prepared before they are added, their waits for memory overlap.
  std::uint32_t prepare(const std::uint64_t* record) const {
    std::uint64_t mixed = 0;
    for (std::size_t n = 0; n < words_; ++n) {
      mixed = (mixed ^ record[n]) * 0x9E3779B97F4A7C15;
      mixed ^= mixed >> 29;
    }
    const auto hash = std::uint32_t(mixed * 0xBF58476D1CE4E5B9 >> 32) | 1;
    __builtin_prefetch(&slots_[home_of(hash)]);
    return hash;
  }

  std::uint32_t add(const std::uint64_t* record, std::uint32_t hash) {
    std::size_t at = home_of(hash);
    for (; slots_[at].hash != 0; at = (at + 1) & (slots_.size() - 1))
      if (slots_[at].hash == hash && is_at(slots_[at].number, record)) return slots_[at].number;
    slots_[at] = {hash, size_};
    for (std::size_t n = 0; n < words_; ++n) data_.push_back(record[n]);
    if (++size_ > slots_.size() / 8 * 5) grow();
    return size_ - 1;
  }

 private:
  // A hash is never 0, which marks a free slot.
  struct Slot {
    std::uint32_t hash = 0, number = 0;
  };

  std::size_t home_of(std::uint32_t hash) const { return hash * std::uint64_t(slots_.size()) >> 32; }

  bool is_at(std::uint32_t number, const std::uint64_t* record) const {
    for (std::size_t n = 0; n < words_; ++n)
      if (data_[number * words_ + n] != record[n]) return false;
    return true;
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot slot : old) {
      if (slot.hash == 0) continue;
      std::size_t at = home_of(slot.hash);
      while (slots_[at].hash != 0) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }

  std::size_t words_;
  std::uint32_t size_ = 0;
  std::vector<std::uint64_t> data_;
  std::vector<Slot> slots_;
};

}  // namespace gcac::plane
