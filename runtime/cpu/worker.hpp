#pragma once

#include <semaphore.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>

namespace gcac::cpu {

// A thread that does its task once for each invitation that it accepts. Its owner calls invite(), withdraw()
// and wait(), in that order.
class Worker {
 public:
  // Throws std::system_error if the system grants no thread.
  explicit Worker(std::function<void()> task);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void invite() { signal(State::Invited); }
  // Does nothing if the task has begun.
  void withdraw();
  // Until a task that has begun has ended. Returns how often the calling thread slept.
  int wait();

 private:
  enum class State : std::uint8_t { Spinning, Asleep, Invited, Working, Dismissed };

  void signal(State state);
  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }
  bool accept();

  alignas(128) std::atomic<State> state_ = State::Spinning;
  alignas(128) std::function<void()> task_;
  sem_t wake_up_;
  std::thread thread_;
};

}  // namespace gcac::cpu
