#pragma once

#include <cstdint>
#include <map>

#include "runtime/cuda/device.hpp"

namespace gcac::cuda {

// A range of a GPU's addresses, with memory behind only the parts that were asked for.
class Reservation {
 public:
  Reservation(const Device& device, std::size_t size);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  std::uint64_t address() const { return address_; }
  // Memory that is new is zeros.
  void commit(std::size_t offset, std::size_t size);

 private:
  void map(std::size_t first, std::size_t last);

  Device device_;
  std::size_t granule_ = 0;
  std::size_t size_ = 0;
  std::uint64_t address_ = 0;
  std::map<std::size_t, std::size_t> mapped_;  // From where each piece starts to where it ends.
};

}  // namespace gcac::cuda
