#include "tools/viewer/player.hpp"

#include <sys/resource.h>

#include <utility>

namespace gcac::viewer {
namespace {

constexpr std::size_t most_posted = 32, most_waiting_frames = 16;
// Then the page asks again, well before an idle connection is closed.
constexpr double longest_wait_seconds = 20;
constexpr double retry_seconds = 0.005;
constexpr int added_niceness = 10;

template <class Diagnostics>
Answer mistakes_answer(const char* message, const Diagnostics& diagnostics) {
  Json mistakes = Json::array();
  for (const auto& one : diagnostics)
    mistakes.push_back(
        {{"file", one.file}, {"line", one.line}, {"column", one.column}, {"message", one.message}});
  return json_answer({{"message", message}, {"mistakes", mistakes}}, 400);
}

}  // namespace

Answer failure_answer() {
  try {
    throw;
  } catch (const api::CompileError& error) {
    return mistakes_answer(error.what(), error.diagnostics());
  } catch (const api::Error& error) {
    return json_answer({{"message", error.what()}}, error.kind() <= api::Error::Kind::Call ? 400 : 500);
  } catch (const std::exception&) {
    const Error error = failure_of([] { throw; }).value();
    return json_answer({{"message", error.status() == Status::BadInput ? error.what() : error.reason()}},
                       error.status() <= Status::BadCall ? 400 : 500);
  }
}

Player::Player(Options options) : session_(std::move(options)), thread_([this] { play(); }) {}

Player::~Player() {
  failure_of([&] { close(); });
}

void Player::close() {
  if (!thread_.joinable()) return;
  is_closing_ = true;
  post([] {}, true);
  thread_.join();
  if (builder_.joinable()) builder_.join();
  frames_.clear();
  const std::scoped_lock lock(mutex_);
  posted_.clear();
  if (last_failure_) throw Error(*last_failure_);
}

void Player::post(std::function<void()> work, bool is_needed) {
  const std::scoped_lock lock(mutex_);
  if (is_needed || (posted_.size() < most_posted && !is_closing_)) posted_.push_back(std::move(work));
  wake_.notify_one();
}

void Player::perform(Reply reply, Task task) {
  post([this, reply = std::move(reply), task = std::move(task)] {
    try {
      reply(task(session_));
    } catch (const std::exception&) {
      reply(failure_answer());
    }
  });
}

void Player::await_frame(Reply reply, FrameQuery query) {
  post([this, reply = std::move(reply), query = std::move(query)] {
    if (session_.handle() == nullptr) return reply(json_answer({{"message", "no rule is open"}}, 400));
    frames_.push_back({reply, query, session_.now()});
    if (frames_.size() > most_waiting_frames) frames_.pop_front();
  });
}

void Player::replace(Reply reply, std::function<Successor(Session&)> plan) {
  ++replacements_;
  const std::shared_ptr<void> until_answered(nullptr, [this](void* /*none*/) { --replacements_; });
  reply = [until_answered, plain = std::move(reply)](Answer answer) { plain(std::move(answer)); };
  post([this, reply = std::move(reply), plan = std::move(plan)] {
    try {
      if (is_building_) throw call_error("the last change is still being compiled");
      const Successor successor = plan(session_);
      if (builder_.joinable()) builder_.join();
      builder_ = std::thread(&Player::build, this, reply, successor, session_.backend().backend != "cpu");
      is_building_ = true;
    } catch (const std::exception&) {
      reply(failure_answer());
    }
  });
}

void Player::build(const Reply& reply, const Successor& successor, bool may_use_gpu) {
  using Built = std::unique_ptr<api::Started>;
  const std::shared_ptr<Built> built(new Built, [](Built* unused) {
    api::discard(std::move(*unused));
    delete unused;
  });
  std::vector<std::string> lines;
  const auto keep = [&](const std::string& line) { lines.push_back(line); };
  Answer failure;
  try {
    const api::Context context = {
        .on_message = keep, .should_stop = [this] { return is_closing_.load(); }, .on_print = keep};
    api::Call(context).perform(may_use_gpu, [&] {
      *built = successor.build();
      (*built)->simulation.engine().finish();
    });
  } catch (const std::exception&) {
    failure = failure_answer();
  }
  const auto take_over = [this, reply, built, lines, failure, kind = successor.kind] {
    is_building_ = false;
    for (const std::string& line : lines) session_.tell(line);
    try {
      if (!failure) session_.adopt(kind, std::move(*built));
      reply(failure ? failure : json_answer(Json::object()));
    } catch (const std::exception&) {
      reply(failure_answer());
    }
  };
  post(take_over, true);
}

bool Player::take_turn(const std::function<bool()>& should_stop, const std::function<void()>& work) {
  const auto tell = [this](const std::string& line) { session_.tell(line); };
  const api::Context context = {.on_message = tell, .should_stop = should_stop, .on_print = tell};
  try {
    if (api::Simulation::Impl* const simulation = session_.handle())
      return simulation->perform_when_free(context, work);
    api::Call(context).perform(false, work);
  } catch (const api::Error& error) {
    if (error.kind() != api::Error::Kind::Interrupted) session_.fail(error.what());
  }
  return true;
}

void Player::do_posted_work() {
  std::unique_lock lock(mutex_);
  const std::deque<std::function<void()>> all = std::exchange(posted_, {});
  lock.unlock();
  for (const auto& work : all) work();
}

void Player::serve_frames() {
  const bool is_watched = !frames_.empty();
  std::erase_if(frames_, [&](const WaitingFrame& frame) {
    const bool is_due =
        frame.query.after != session_.revision || session_.now() - frame.since > longest_wait_seconds;
    if (is_due) frame.reply(session_.frame(frame.query));
    return is_due;
  });
  if (is_watched) session_.welcome();
}

// A step that seems never to end gives way to a reset or an edit.
void Player::take_slice() {
  constexpr double patience = 10;
  const Stopwatch watch;
  const auto is_over = [&] {
    return is_closing_ || (replacements_ > 0 && watch.seconds() > patience * longest_slice_);
  };
  take_turn(is_over, [&] {
    if (const std::optional<Error> failure = failure_of([&] { session_.take_slice(); }))
      return session_.fail(failure->what());
    longest_slice_ = std::max(longest_slice_, watch.seconds());
  });
}

void Player::play() {
  // The server and a browser on this machine come first. On Linux this is of one thread, and of its workers.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + added_niceness);
  const auto is_closing = [this] { return is_closing_.load(); };
  while (!is_closing_) {
    const bool is_free = take_turn(is_closing, [&] {
      failure_of([&] { session_.catch_up(); });
      do_posted_work();
      if (session_.handle() == nullptr) return;
      serve_frames();
      if (session_.pace.is_paused() || session_.series.rows().empty()) session_.observe();
    });
    const double idle = is_free ? session_.pace.idle_seconds(session_.now()) : retry_seconds;
    if (idle == 0) {
      take_slice();
      continue;
    }
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, std::chrono::duration<double>(idle),
                   [&] { return is_closing_ || (is_free && !posted_.empty()); });
  }
  take_turn({}, [&] { last_failure_ = failure_of([&] { session_.end_recording(); }); });
}

}  // namespace gcac::viewer
