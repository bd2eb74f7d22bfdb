#pragma once

#include <map>
#include <memory>
#include <optional>

#include "runtime/cuda/side_stream.hpp"
#include "runtime/engine/device.hpp"
#include "runtime/mpi/world.hpp"

namespace gcac::mpi {

// The parts of a device's memory that one message holds, end to end.
struct HaloMessage {
  struct Piece {
    Memory* memory;
    std::size_t offset, size;
  };
  std::vector<Piece> pieces;
  std::size_t size = 0;
};

// By the other process.
using HaloMessages = std::map<int, HaloMessage>;

// Moves halos between a device and the other processes.
class HaloTransport {
 public:
  // Both must outlive it.
  HaloTransport(World& world, Device& device);

  // Calls `meanwhile`, whose launches must not need what comes in, while the messages are on their way.
  void exchange(const HaloMessages& out, const HaloMessages& in, const std::function<void()>& meanwhile);

 private:
  void exchange_on_host(const HaloMessages& out, const HaloMessages& in,
                        const std::function<void()>& meanwhile);
  void exchange_on_gpu(const HaloMessages& out, const HaloMessages& in,
                       const std::function<void()>& meanwhile);
  std::string receive(int from, const HaloMessage& halo);

  World& world_;
  Device& device_;
  std::optional<cuda::SideStream> side_;
  std::unique_ptr<Memory> staging_;
};

}  // namespace gcac::mpi
