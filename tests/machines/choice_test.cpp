// Which back end and which NVRTC a run takes, on machines that stand_in/driver.cpp pretends to be.

#include "tests/run/calls.hpp"

namespace gcac::testing {
namespace {

class Pretence : public Calls {
 public:
  // `settings` are variables for the stand-in.
  Outcome on_card(const std::string& settings, const std::string& command) const {
    return shell(formatted("LD_LIBRARY_PATH={}:$LD_LIBRARY_PATH STAND_IN_SM=86 {} {}",
                           built("../tests/stand_in"), settings, command));
  }

  // The command gives the CPU's result and says why, unless it names the GPU.
  void check_falls_back(const std::string& settings, const std::string& command,
                        const std::string& cause) const {
    const Outcome outcome = on_card(settings, command);
    CAPTURE(settings, command, outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.out == shell(command + " --backend cpu").out);
    CHECK(contains(outcome.err, "warning: running on the CPU, since "));
    CHECK(contains(outcome.err, cause));
    check_refused(on_card(settings, command + " --backend cuda"), Status::Machine, cause);
  }

  void check_faults_of_cards(const std::string& command) const {
    check_falls_back("STAND_IN_FAILS=cuDevicePrimaryCtxRetain STAND_IN_CODE=46", command, "error 46");
    check_falls_back("STAND_IN_FREE=1000000", command, "has 1 MB free");
    check_falls_back("STAND_IN_FAILS=cuModuleLoadData STAND_IN_CODE=209", command, "cannot load this code");
    check_falls_back("STAND_IN_VERSION=11080", command, "driver is too old");
    check_falls_back("STAND_IN_FAILS=cuInit STAND_IN_CODE=803", command, "error 803");
    check_falls_back("", command + " --device 3", "no device 3");
  }
};

constexpr const char* short_life = "gcac run life --steps 9";

TEST_CASE_METHOD(Pretence, "A driver with no card gives the CPU without a word") {
  const Outcome outcome = on_card("STAND_IN_FAILS=cuInit STAND_IN_CODE=100", short_life + std::string(" -q"));
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
}

TEST_CASE_METHOD(Pretence, "A GPU with no NVRTC gives the CPU, and says so") {
  check_falls_back("GCAC_NVRTC=absent.so", short_life, "absent.so");
}

TEST_CASE_METHOD(Pretence, "A GPU that cannot do the work leaves it to the CPU", "[nvrtc]") {
  for (const char* command : {short_life, "gcac soma dejong --dimensions 2 --migrations 2"}) {
    check_faults_of_cards(command);
    check_falls_back("STAND_IN_SM=35", command, "the GPU is sm_35");
  }
  CHECK(contains(on_card("", "gcac explain life").out, "On a GPU"));
}

TEST_CASE_METHOD(Pretence, "So it does in a standalone executable", "[nvrtc]") {
  REQUIRE(call("build life --gpus 86 -o @life").status == 0);
  check_faults_of_cards("./life --steps 9");
  check_falls_back("STAND_IN_SM=75", "./life --steps 9", "no code for the Stand-in");
}

TEST_CASE_METHOD(Pretence, "Of two NVRTCs, the first that suits the driver and the card is taken",
                 "[oldest]") {
  const std::string both =
      formatted("env -u GCAC_NVRTC CONDA_PREFIX={} CUDA_HOME={}", oldest("tools"), oldest("newest"));
  const auto chosen = [&](const std::string& settings) {
    return on_card(settings, formatted("{} gcac doctor | grep ^NVRTC", both)).out;
  };
  const std::string idle = " CXX=absent STAND_IN_FAILS=cuDevicePrimaryCtxRetain";
  CHECK(contains(chosen(idle), "CUDA 13"));
  CHECK(contains(chosen("STAND_IN_SM=61" + idle), "CUDA 12.0"));
  CHECK(contains(chosen("STAND_IN_VERSION=12020" + idle), "CUDA 12.0"));
  const std::string newest = "GCAC_NVRTC=" + oldest("newest/lib/libnvrtc.so.13");
  check_falls_back(newest + " STAND_IN_VERSION=12020", short_life, "install the NVRTC of CUDA 12");
  check_falls_back(newest + " STAND_IN_SM=61", short_life, "install that of CUDA 12");
}

}  // namespace
}  // namespace gcac::testing
