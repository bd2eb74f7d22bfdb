#pragma once

#include <semaphore.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>

namespace gcac::cpu {

// One word that all workers watch. To write to each in turn would take a trip between cores for each.
class Invitation {
 public:
  struct alignas(8) Call {
    std::uint32_t number = 0;
    int threads = 0;  // With the owner, which is thread 0.

    bool operator==(const Call&) const = default;
  };

  void open(int threads) { call_ = Call{call().number + 1, threads}; }
  // No worker begins its task after this.
  void close() { call_ = Call{call().number, 0}; }
  Call call() const { return call_; }

 private:
  alignas(128) std::atomic<Call> call_ = Call();
};

// A thread that does its task once for each invitation that it sees in time. Its owner opens the invitation,
// calls wake(), closes it, and calls wait().
class Worker {
 public:
  // Throws std::system_error if the system grants no thread.
  Worker(const Invitation& invitation, int thread, std::function<void()> task);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Only reads a cached line, unless the worker is asleep.
  void wake();
  // Until a task that has begun has ended. Returns how often the calling thread slept.
  int wait();

 private:
  enum class State : std::uint8_t { Spinning, Asleep, Working };

  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }
  bool accept();

  alignas(128) std::atomic<State> state_ = State::Spinning;
  alignas(128) std::atomic<bool> is_dismissed_ = false;
  const Invitation& invitation_;
  int number_;
  Invitation::Call answered_;
  std::function<void()> task_;
  sem_t wake_up_;
  std::thread thread_;
};

}  // namespace gcac::cpu
