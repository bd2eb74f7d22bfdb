#include "runtime/mpi/world.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <thread>
#include <utility>

#include "runtime/mpi/launcher.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/progress.hpp"
#include "runtime/support/serial.hpp"

namespace gcac::mpi {
namespace {

constexpr int thread_serialized = 2, tag = 0;
// A leader that reads a file faster than the others store it must not pile the grid up in messages.
constexpr std::size_t most_bytes_on_their_way = 32 << 20;

// Enough for a halo to and from each neighbour.
constexpr std::size_t most_spare_messages = 4;

// About the longest that a neighbour who is not busy takes to answer.
constexpr double seconds_awake = 200e-6;

bool has_joined = false;

std::string host_name() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

std::string own_cores() {
  cpu_set_t cores = {};
  sched_getaffinity(0, sizeof cores, &cores);
  return {reinterpret_cast<const char*>(&cores), sizeof cores};
}

}  // namespace

World& World::get() {
  static World world;
  return world;
}

bool World::exists() { return has_joined; }

World::World() : library_(load_library()) {
  int provided = 0;
  library_.MPI_Init_thread(nullptr, nullptr, thread_serialized, &provided);
  library_.MPI_Comm_rank(library_.world, &rank_);
  library_.MPI_Comm_size(library_.world, &size_);
  // Otherwise every process would take itself for the only one, and write the same files.
  if (const Launched told = launched(); told.size.value_or(size_) != size_ || (size_ == 1 && told.rank > 0)) {
    // In a larger job it could wait for others that have found no fault.
    if (size_ == 1) library_.MPI_Finalize();
    throw machine_error(
        "the launcher does not go with the library, {}, which finds a job of {} where {}. Set GCAC_MPI "
        "to the launcher's own library; give srun --mpi=pmix for Open MPI, or --mpi=pmi2 for MPICH",
        library_.version(), size_,
        told.size ? formatted("{} were started", *told.size) : formatted("this is process {}", *told.rank));
  }
  peers_.resize(size_);
  machine_ = sharing(host_name());
  cores_ = sharing(host_name() + own_cores());
  has_joined = true;
}

World::Sharing World::sharing(const std::string& key) {
  const std::size_t own = std::hash<std::string>()(key);
  std::string message;
  put(message, own);
  const std::string all = broadcast(joined(gather(message), ""));
  Sharing found;
  Unpacker keys(all);
  for (int other = 0; other < size_; ++other) {
    const bool shares = keys.take<std::size_t>() == own;
    found.count += int(shares);
    found.before += int(shares && other < rank_);
  }
  return found;
}

// MPI's own waits spin, which starves the other processes where they outnumber the cores, and burns a core
// for each process while the leader writes a file.
void World::wait(const std::function<bool()>& is_over) {
  const Stopwatch watch;
  while (!is_over()) {
    if (watch.seconds() < seconds_awake)
      std::this_thread::yield();
    else
      std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

void World::post(int to, std::string bytes) {
  if (bytes.size() > std::size_t(std::numeric_limits<int>::max()))
    throw machine_error("a halo of {} is more than one message of MPI can hold",
                        byte_count(double(bytes.size())));
  Transfer& transfer = outgoing_.emplace_back(Transfer{std::move(bytes)});
  library_.MPI_Isend(transfer.bytes.data(), int(transfer.bytes.size()), library_.byte, to, tag,
                     library_.world, &transfer.request);
}

std::size_t World::bytes_on_their_way() {
  std::size_t total = 0;
  outgoing_.remove_if([&](Transfer& transfer) {
    int is_done = 0;
    Receipt receipt;
    library_.MPI_Test(&transfer.request, &is_done, &receipt);
    if (is_done == 0)
      total += 1 + transfer.bytes.size();
    else
      recycle(std::move(transfer.bytes));
    return is_done != 0;
  });
  return total;
}

// Only the closing message is empty, because every other gains a byte.
void World::send(int to, std::string message) {
  wait([&] { return bytes_on_their_way() <= most_bytes_on_their_way; });
  message.push_back(0);
  post(to, std::move(message));
}

void World::finish_sending() {
  wait([&] { return bytes_on_their_way() == 0; });
}

// New memory for a large halo would cost more in page faults than its transfer takes.
std::string World::blank(std::size_t size) {
  std::string message;
  const auto fits = [&](const std::string& old) {
    return old.capacity() > size && old.capacity() / 2 <= size;
  };
  if (const auto found = std::ranges::find_if(spare_, fits); found != spare_.end()) {
    message = std::move(*found);
    spare_.erase(found);
  }
  message.reserve(size + 1);
  message.resize(size);
  return message;
}

void World::recycle(std::string message) {
  if (spare_.size() == most_spare_messages) spare_.erase(spare_.begin());
  spare_.push_back(std::move(message));
}

void World::expect(int from, std::size_t size) {
  Peer& peer = peers_[from];
  if (peer.has_left) return;
  ensure(!peer.incoming, "one message at a time is expected from a process");
  Transfer& transfer = peer.incoming.emplace(Transfer{blank(size)});
  transfer.bytes.push_back(0);
  library_.MPI_Irecv(transfer.bytes.data(), int(size + 1), library_.byte, from, tag, library_.world,
                     &transfer.request);
}

bool World::advance(int from) {
  Peer& peer = peers_[from];
  if (peer.has_left || (peer.incoming && peer.incoming->is_done)) return true;
  int found = 0, size = 0;
  Receipt receipt;
  if (!peer.incoming) {
    library_.MPI_Iprobe(from, tag, library_.world, &found, &receipt);
    if (found == 0) return false;
    library_.MPI_Get_count(&receipt, library_.byte, &size);
    expect(from, std::max(size - 1, 0));
  }
  library_.MPI_Test(&peer.incoming->request, &found, &receipt);
  if (found == 0) return false;
  library_.MPI_Get_count(&receipt, library_.byte, &size);
  peer.incoming->bytes.resize(std::max(size - 1, 0));
  peer.incoming->is_done = true;
  peer.has_left = size == 0;
  return true;
}

bool World::has_arrived(int from) {
  if (!advance(from)) return false;
  if (!peers_[from].has_left) return true;
  was_left_ = true;
  throw Error(Status::Done, "");
}

std::string World::receive(int from) {
  wait([&] { return has_arrived(from); });
  return std::exchange(peers_[from].incoming, std::nullopt).value().bytes;
}

// Both go along a binomial tree, in which a rank's parent lacks its lowest bit.
std::string World::broadcast(std::string from_leader) {
  std::string message = leads() ? std::move(from_leader) : receive(rank_ & (rank_ - 1));
  const int lowest_bit = leads() ? int(std::bit_ceil(unsigned(size_))) : rank_ & -rank_;
  for (int bit = lowest_bit / 2; bit > 0; bit /= 2)
    if (rank_ + bit < size_) send(rank_ + bit, message);
  // Some transports move a large message only while its sender is inside MPI.
  finish_sending();
  return message;
}

std::vector<std::string> World::gather(const std::string& own) {
  std::string subtree;
  put(subtree, own);
  for (int bit = 1; (rank_ & bit) == 0 && rank_ + bit < size_; bit *= 2) subtree += receive(rank_ + bit);
  std::vector<std::string> all;
  if (!leads()) send(rank_ & (rank_ - 1), std::exchange(subtree, ""));
  for (Unpacker reader(subtree); !reader.empty();) all.emplace_back(reader.take<std::string>());
  return all;
}

void World::require_same(const std::string& own, std::string_view what) {
  const std::vector<std::string> all = gather(own);
  for (std::size_t other = 0; other < all.size(); ++other)
    if (all[other] != own) throw call_error("processes 0 and {} have different {}", other, what);
  broadcast("");
}

// MPI may be left only once every message has been taken.
void World::say_goodbye() {
  for (int other = 0; other < size_; ++other)
    if (other != rank_) post(other, "");
  wait([&] {
    bool all_have_left = true;
    for (int other = 0; other < size_; ++other) {
      while (other != rank_ && advance(other) && !peers_[other].has_left) peers_[other].incoming.reset();
      all_have_left &= other == rank_ || peers_[other].has_left;
    }
    return bytes_on_their_way() == 0 && all_have_left;
  });
  peers_.assign(size_, {});
}

Status World::close(const std::optional<Error>& failure, const std::function<void(const Error&)>& report) {
  const bool was_left = was_left_;
  say_goodbye();
  std::string own;
  put(own, failure ? failure->status() : Status::Done);
  put(own, std::string(failure ? failure->what() : ""));
  Status status = Status::Done;
  const std::vector<std::string> all = gather(own);
  for (std::size_t other = 0; other < all.size() && status == Status::Done; ++other) {
    Unpacker reader(all[other]);
    status = reader.take<Status>();
    const auto text = reader.take<std::string>();
    if (status != Status::Done)
      report({status, other == 0 ? text : formatted("process {}: {}", other, text)});
  }
  if (leads() && was_left && status == Status::Done)
    report({status = Status::Bug, "internal error: a process left with no cause\nThis is a bug in gcac."});
  std::string verdict;
  put(verdict, status);
  verdict = broadcast(verdict);
  library_.MPI_Finalize();
  return Unpacker(verdict).take<Status>();
}

}  // namespace gcac::mpi
