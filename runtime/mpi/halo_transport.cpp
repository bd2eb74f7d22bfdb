#include "runtime/mpi/halo_transport.hpp"

#include <utility>

namespace gcac::mpi {
namespace {

std::span<std::byte> bytes_of(std::string& message) { return std::as_writable_bytes(std::span(message)); }

// Calls move(piece, place) for each piece, with places that count up from `at`. Returns the next place.
template <class Move>
std::size_t for_each_piece(const HaloMessage& halo, std::size_t at, Move move) {
  for (const HaloMessage::Piece& piece : halo.pieces) move(piece, std::exchange(at, at + piece.size));
  return at;
}

}  // namespace

HaloTransport::HaloTransport(World& world, Device& device) : world_(world), device_(device) {
  if (device.target() == Target::Cuda) side_.emplace();
}

void HaloTransport::exchange(const HaloMessages& out, const HaloMessages& in,
                             const std::function<void()>& meanwhile) {
  for (const auto& [other, halo] : in) world_.expect(other, halo.size);
  if (side_)
    exchange_on_gpu(out, in, meanwhile);
  else
    exchange_on_host(out, in, meanwhile);
  // A neighbour may get a large message only while we are inside MPI.
  world_.finish_sending();
}

std::string HaloTransport::receive(int from, const HaloMessage& halo) {
  std::string message = world_.receive(from);
  ensure(message.size() == halo.size, "both ends agree on a halo");
  return message;
}

void HaloTransport::exchange_on_host(const HaloMessages& out, const HaloMessages& in,
                                     const std::function<void()>& meanwhile) {
  for (const auto& [other, halo] : out) {
    std::string message = world_.blank(halo.size);
    for_each_piece(halo, 0, [&](const HaloMessage::Piece& piece, std::size_t at) {
      piece.memory->download(piece.offset, bytes_of(message).subspan(at, piece.size));
    });
    world_.send(other, std::move(message));
  }
  meanwhile();
  device_.finish();
  for (const auto& [other, halo] : in) {
    std::string message = receive(other, halo);
    for_each_piece(halo, 0, [&](const HaloMessage::Piece& piece, std::size_t at) {
      piece.memory->upload(piece.offset, bytes_of(message).subspan(at, piece.size));
    });
    world_.recycle(std::move(message));
  }
}

// Pieces are gathered and scattered on the GPU, in turn with the kernels. All the rest goes on beside them.
void HaloTransport::exchange_on_gpu(const HaloMessages& out, const HaloMessages& in,
                                    const std::function<void()>& meanwhile) {
  std::size_t total = 0, place = 0;
  for (const HaloMessages* halos : {&out, &in})
    for (const auto& [other, halo] : *halos) total += halo.size;
  if (!staging_ || staging_->size() < total) {
    device_.finish();
    staging_ = device_.allocate(total);
  }
  for (const auto& [other, halo] : out)
    place = for_each_piece(halo, place, [&](const HaloMessage::Piece& piece, std::size_t at) {
      staging_->copy(at, *piece.memory, piece.offset, piece.size);
    });
  device_.finish();
  meanwhile();

  place = 0;
  for (const auto& [other, halo] : out) {
    std::string message = world_.blank(halo.size);
    side_->download(staging_->address() + std::exchange(place, place + halo.size), bytes_of(message));
    world_.send(other, std::move(message));
  }
  for (const auto& [other, halo] : in) {
    std::string message = receive(other, halo);
    side_->upload(staging_->address() + place, bytes_of(message));
    place = for_each_piece(halo, place, [&](const HaloMessage::Piece& piece, std::size_t at) {
      piece.memory->copy(piece.offset, *staging_, at, piece.size);
    });
    world_.recycle(std::move(message));
  }
}

}  // namespace gcac::mpi
