#pragma once

#include <map>
#include <memory>
#include <optional>

#include "runtime/cuda/side_stream.hpp"
#include "runtime/engine/device.hpp"
#include "runtime/mpi/world.hpp"

namespace gcac::mpi {

// The parts of a device's memory that one message holds, end to end.
struct Parcel {
  struct Piece {
    Memory* memory;
    std::size_t offset, size;
  };
  std::vector<Piece> pieces;
  std::size_t size = 0;
};

// By the other process.
using Parcels = std::map<int, Parcel>;

// Moves halos between a device and the other processes.
class Dock {
 public:
  // Both must outlive it.
  Dock(World& world, Device& device);

  // Calls `meanwhile`, whose launches must not need what comes in, while the parcels are on their way.
  void exchange(const Parcels& out, const Parcels& in, const std::function<void()>& meanwhile);

 private:
  void exchange_on_host(const Parcels& out, const Parcels& in, const std::function<void()>& meanwhile);
  void exchange_on_gpu(const Parcels& out, const Parcels& in, const std::function<void()>& meanwhile);
  std::string receive(int from, const Parcel& parcel);

  World& world_;
  Device& device_;
  std::optional<cuda::SideStream> side_;
  std::unique_ptr<Memory> staging_;
};

}  // namespace gcac::mpi
