#pragma once

// The processes of an MPI job, and messages between them. Those from one process to another keep their order.
//
// A process that stops, for whatever reason, says goodbye to all. One that was waiting for a message from it
// then stops too, so a failure spreads to every process, and none is left waiting or has to be killed.

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "runtime/mpi/library.hpp"
#include "runtime/support/error.hpp"

namespace gcac::mpi {

// One thread at a time may use it.
class World {
 public:
  // Joins the job on first use.
  static World& get();
  static bool exists();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool leads() const { return rank_ == 0; }

  // Of the processes with the same `key`: how many there are, and how many come before this one.
  struct Sharing {
    int count = 0;
    int before = 0;
  };
  const Sharing& machine() const { return machine_; }
  // Those that are bound to the same cores.
  const Sharing& cores() const { return cores_; }

  // Waits only while much is on its way already.
  void send(int to, std::string message);
  void finish_sending();
  // A message of this size to fill in, in the memory of an old one where that fits.
  std::string blank(std::size_t size);
  void recycle(std::string message);
  // Lets the next message, whose size is known, arrive while other work goes on.
  void expect(int from, std::size_t size);
  // After a goodbye these throw an Error with the status Done and no text: the cause is not ours to tell.
  bool has_arrived(int from);
  std::string receive(int from);
  // Until `is_over`, which is to look for messages.
  static void wait(const std::function<bool()>& is_over);

  // All processes call these together.
  std::string broadcast(std::string from_leader);
  std::vector<std::string> gather(const std::string& own);  // Only the leader gets any.
  void require_same(const std::string& own, std::string_view what);

  // Says goodbye, and leaves the job. `report` gets the first failure of any process, on the leader alone.
  Status close(const std::optional<Error>& failure, const std::function<void(const Error&)>& report);

 private:
  struct Transfer {
    std::string bytes;
    Handle request = 0;
    bool is_done = false;
  };
  struct Peer {
    std::optional<Transfer> incoming;
    bool has_left = false;
  };

  World();
  Sharing sharing(const std::string& key);
  void post(int to, std::string bytes);
  std::size_t bytes_on_their_way();
  // Moves a peer's next message on, and returns whether it is whole or the peer has left.
  bool advance(int from);
  void say_goodbye();

  Library library_;
  int rank_ = 0;
  int size_ = 1;
  Sharing machine_, cores_;
  std::vector<Peer> peers_;
  std::list<Transfer> outgoing_;
  std::vector<std::string> spare_;
  bool was_left_ = false;
};

}  // namespace gcac::mpi
