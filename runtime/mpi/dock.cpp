#include "runtime/mpi/dock.hpp"

#include <utility>

namespace gcac::mpi {
namespace {

std::span<std::byte> bytes_of(std::string& message) { return std::as_writable_bytes(std::span(message)); }

// Calls move(piece, place) for each piece, with places that count up from `at`. Returns the next place.
template <class Move>
std::size_t for_each_piece(const Parcel& parcel, std::size_t at, Move move) {
  for (const Parcel::Piece& piece : parcel.pieces) move(piece, std::exchange(at, at + piece.size));
  return at;
}

}  // namespace

Dock::Dock(World& world, Device& device) : world_(world), device_(device) {
  if (device.target() == Target::Cuda) side_.emplace();
}

void Dock::exchange(const Parcels& out, const Parcels& in, const std::function<void()>& meanwhile) {
  for (const auto& [other, parcel] : in) world_.expect(other, parcel.size);
  if (side_)
    exchange_on_gpu(out, in, meanwhile);
  else
    exchange_on_host(out, in, meanwhile);
  // A neighbour may get a large message only while we are inside MPI.
  world_.finish_sending();
}

std::string Dock::receive(int from, const Parcel& parcel) {
  std::string message = world_.receive(from);
  ensure(message.size() == parcel.size, "both ends agree on a halo");
  return message;
}

void Dock::exchange_on_host(const Parcels& out, const Parcels& in, const std::function<void()>& meanwhile) {
  for (const auto& [other, parcel] : out) {
    std::string message = world_.blank(parcel.size);
    for_each_piece(parcel, 0, [&](const Parcel::Piece& piece, std::size_t at) {
      piece.memory->download(piece.offset, bytes_of(message).subspan(at, piece.size));
    });
    world_.send(other, std::move(message));
  }
  meanwhile();
  device_.finish();
  for (const auto& [other, parcel] : in) {
    std::string message = receive(other, parcel);
    for_each_piece(parcel, 0, [&](const Parcel::Piece& piece, std::size_t at) {
      piece.memory->upload(piece.offset, bytes_of(message).subspan(at, piece.size));
    });
    world_.recycle(std::move(message));
  }
}

// Pieces are gathered and scattered on the GPU, in turn with the kernels. All the rest goes on beside them.
void Dock::exchange_on_gpu(const Parcels& out, const Parcels& in, const std::function<void()>& meanwhile) {
  std::size_t total = 0, place = 0;
  for (const Parcels* parcels : {&out, &in})
    for (const auto& [other, parcel] : *parcels) total += parcel.size;
  if (!staging_ || staging_->size() < total) {
    device_.finish();
    staging_ = device_.allocate(total);
  }
  for (const auto& [other, parcel] : out)
    place = for_each_piece(parcel, place, [&](const Parcel::Piece& piece, std::size_t at) {
      staging_->copy(at, *piece.memory, piece.offset, piece.size);
    });
  device_.finish();
  meanwhile();

  place = 0;
  for (const auto& [other, parcel] : out) {
    std::string message = world_.blank(parcel.size);
    side_->download(staging_->address() + std::exchange(place, place + parcel.size), bytes_of(message));
    world_.send(other, std::move(message));
  }
  for (const auto& [other, parcel] : in) {
    std::string message = receive(other, parcel);
    side_->upload(staging_->address() + place, bytes_of(message));
    place = for_each_piece(parcel, place, [&](const Parcel::Piece& piece, std::size_t at) {
      piece.memory->copy(piece.offset, *staging_, at, piece.size);
    });
    world_.recycle(std::move(message));
  }
}

}  // namespace gcac::mpi
