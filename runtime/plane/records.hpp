#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime/cpu/memory.hpp"

namespace gcac::plane {

// Records of one length, each kept once. Number 0 is the first that was added.
class Records {
 public:
  explicit Records(std::size_t words)
      : words_(words), table_(1024 * sizeof(Slot)), slots_(table_.as<Slot>()) {}

  std::uint32_t size() const { return size_; }
  std::size_t words() const { return words_; }
  std::size_t bytes() const { return data_.size() + table_.size(); }
  // Until the next record is added.
  const std::uint64_t* operator[](std::uint32_t number) const {
    return &data_.as<std::uint64_t>()[number * words_];
  }

  std::uint32_t add(const std::uint64_t* record) { return add(record, prepare(record)); }

  // Their waits for memory overlap, as each is prepared some turns before it is added.
  void add_all(std::span<std::uint32_t> numbers, const auto& record_at) {
    constexpr std::size_t ahead = 16;
    for (std::size_t n = 0; n < numbers.size() + ahead; ++n) {
      if (n < numbers.size()) numbers[n] = prepare(record_at(n).data());
      if (n >= ahead) numbers[n - ahead] = add(record_at(n - ahead).data(), numbers[n - ahead]);
    }
  }

 private:
  // Returns the hash, and starts to fetch its slot.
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
    if (8 * words_ * (size_ + 1) > data_.size()) grow_data();
    std::uint64_t* const place = &data_.as<std::uint64_t>()[size_ * words_];
    for (std::size_t n = 0; n < words_; ++n) place[n] = record[n];
    slots_[at] = {hash, size_};
    if (++size_ > slots_.size() / 8 * 5) grow_table();
    return size_ - 1;
  }

  // A hash is never 0, which marks a free slot.
  struct Slot {
    std::uint32_t hash, number;
  };

  std::size_t home_of(std::uint32_t hash) const { return hash * std::uint64_t(slots_.size()) >> 32; }

  bool is_at(std::uint32_t number, const std::uint64_t* record) const {
    for (std::size_t n = 0; n < words_; ++n)
      if ((*this)[number][n] != record[n]) return false;
    return true;
  }

  // Small buffers have no huge pages, so each costs many faults, and there should be few.
  static std::size_t grown(std::size_t bytes) { return bytes * (bytes < 2 << 20 ? 4 : 2); }

  void grow_data() {
    cpu::Buffer larger(grown(std::max(data_.size(), 8 * words_)));
    std::copy_n(data_.data(), data_.size(), larger.data());
    data_ = std::move(larger);
  }

  void grow_table() {
    const cpu::Buffer old = std::exchange(table_, cpu::Buffer(grown(table_.size())));
    for (const Slot slot : std::exchange(slots_, table_.as<Slot>())) {
      if (slot.hash == 0) continue;
      std::size_t at = home_of(slot.hash);
      while (slots_[at].hash != 0) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }

  std::size_t words_;
  std::uint32_t size_ = 0;
  cpu::Buffer data_, table_;
  std::span<Slot> slots_;
};

}  // namespace gcac::plane
