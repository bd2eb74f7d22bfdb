// Videos, as ffmpeg decodes them.

#include "tests/run/calls.hpp"

using namespace gcac;
using namespace gcac::testing;

namespace {

class VideoCalls : public Calls {
 public:
  // "codec,width,height,pixel format,rate,frames"
  std::string probed(const std::string& name) const {
    return execute({"ffprobe", "-v", "error", "-count_frames", "-of", "csv=p=0", "-show_entries",
                    "stream=codec_name,width,height,pix_fmt,r_frame_rate,nb_read_frames",
                    "file:" + path(name)})
        .out;
  }
};

}  // namespace

TEST_CASE_METHOD(VideoCalls, "A video shows the run, at any size and under any name") {
  const std::string name = "-y pipe:$(touch x);%d.mp4";
  const Outcome outcome =
      shell(formatted("gcac run life --backend interp --size 9x7 --zoom 5 --steps 5 --every 2 --fps 10 "
                      "--output='{}' -o '{{}}.npy'",
                      name));
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(probed(name) == "h264,46,36,yuv420p,10/1,4\n");
  CHECK(file_count() == 6);
  write("frames",
        execute({"ffmpeg", "-i", "file:" + path(name), "-f", "rawvideo", "-pix_fmt", "gray", "-"}).out);
  python(R"(
frames = np.fromfile('frames', np.uint8).reshape(4, 36, 46)
for frame, generation in zip(frames, [0, 2, 4, 5]):
    assert np.array_equal(frame[2::5, 2::5] < 128, np.load(f'{generation:06}.npy'))
)");
}

TEST_CASE_METHOD(VideoCalls, "Each run of a sweep has one video, and resuming keeps it") {
  const std::string run = "life --size 1x1 --every 1 --runs 2 -o @{}.mp4 ";
  csv(run + "--steps 4 --checkpoint @{}.npz");
  csv(run + "--steps 6 --resume @{}.npz");
  CHECK(probed("seed-1.mp4") == "h264,2,2,yuv420p,20/1,5\n");
  CHECK(probed("seed-1.from-4.mp4") == "h264,2,2,yuv420p,20/1,3\n");
}

TEST_CASE_METHOD(VideoCalls, "Ctrl-C leaves a whole video") {
  const Outcome outcome = shell(R"(set -m; mkfifo rows
    gcac run life --backend interp --size 16x16 --steps 1e9 --every 1 -o a.mp4 > rows &
    { for n in 1 2 3 4 5; do read -r row; done; kill -INT -- -$!; (echo "$row"; cat) | tail -n 1; } < rows; wait $!)");
  CHECK(outcome.status == int(Status::Interrupted));
  CHECK(probed("a.mp4") == formatted("h264,16,16,yuv420p,20/1,{}\n", std::stoi(outcome.out) + 1));
}

TEST_CASE_METHOD(VideoCalls, "A missing ffmpeg is found before the run") {
  const Outcome outcome = shell("PATH=${PATH%%:*} gcac run walk.rule --backend interp --steps 1 -o a.mp4");
  CHECK(outcome.status == int(Status::Machine));
  CHECK(contains(outcome.err, ".mp4 needs ffmpeg"));
  CHECK(outcome.out.empty());
}

TEST_CASE_METHOD(VideoCalls, "An ffmpeg that dies costs only the video") {
  write("a.mp4", "old");
  write("ffmpeg", "#!/bin/sh\ncase $* in *mp4*) echo out of luck >&2; exit 1;; esac\n");
  const Outcome outcome = shell(
      "chmod +x ffmpeg; PATH=$PWD:$PATH gcac run life --backend interp --size 16x16 --zoom 64 -o a.mp4 -o "
      "a.npy");
  CHECK(outcome.status == int(Status::Machine));
  CHECK(contains(outcome.err, "cannot write a.mp4: ffmpeg ended with status 1: out of luck"));
  CHECK(read("a.mp4") == "old");
  CHECK(has("a.npy"));
  CHECK(file_count() == 4);
}
