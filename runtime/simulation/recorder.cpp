#include "runtime/simulation/recorder.hpp"

namespace gcac::run {
namespace {

class Periodic : public Recorder {
 public:
  Periodic(std::int64_t interval, std::function<void(Simulation&)> record, std::function<void()> close)
      : interval_(interval), record_(std::move(record)), close_(std::move(close)) {}

  std::int64_t look(Simulation& simulation) override {
    const std::int64_t generation = simulation.state().generation;
    if (interval_ > 0 && generation % interval_ == 0) record_once(simulation);
    return next_multiple(generation, interval_);
  }

  void finish(Simulation& simulation) override {
    record_once(simulation);
    close_();
  }

  std::string abandon() override {
    close_();
    return "";
  }

 private:
  void record_once(Simulation& simulation) {
    if (recorded_ != simulation.state().generation) record_(simulation);
    recorded_ = simulation.state().generation;
  }

  std::int64_t interval_;
  std::function<void(Simulation&)> record_;
  std::function<void()> close_;
  std::int64_t recorded_ = -1;
};

}  // namespace

std::unique_ptr<Recorder> periodic(std::int64_t interval, std::function<void(Simulation&)> record,
                                   std::function<void()> close) {
  return std::make_unique<Periodic>(interval, std::move(record), std::move(close));
}

}  // namespace gcac::run
