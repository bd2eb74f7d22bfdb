#pragma once

#include <condition_variable>
#include <thread>

#include "tools/viewer/session.hpp"

namespace gcac::viewer {

// The thread that steps a session, and between two slices does what the page asks. It waits for no page: a
// frame is made only for a request, so none piles up. A request that finds too many waiting is dropped.
class Player {
 public:
  using Task = std::function<Answer(Session&)>;

  explicit Player(Options options);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player();

  // Any thread may call these three. A failure is the answer.
  void perform(Reply reply, Task task);
  void await_frame(Reply reply, FrameQuery query);
  // Answers once the successor has taken over.
  void replace(Reply reply, std::function<Successor(Session&)> plan);

  // Completes the first run's files, and throws if that fails.
  void close();

 private:
  struct WaitingFrame {
    Reply reply;
    FrameQuery query;
    double since = 0;
  };

  void post(std::function<void()> work, bool is_needed = false);
  void play();
  bool take_turn(const std::function<bool()>& should_stop, const std::function<void()>& work);
  void do_posted_work();
  void serve_frames();
  void take_slice();
  void build(const Reply& reply, const Successor& successor, bool may_use_gpu);

  std::atomic<int> replacements_ = 0;  // That have been asked for, and not answered.
  bool is_building_ = false;
  double longest_slice_ = 0;
  Session session_;
  std::deque<WaitingFrame> frames_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> posted_;
  std::atomic<bool> is_closing_ = false;
  std::optional<Error> last_failure_;
  std::thread builder_, thread_;
};

// Of the exception in hand: its message, and a program's mistakes with their lines.
Answer failure_answer();

}  // namespace gcac::viewer
