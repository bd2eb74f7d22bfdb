// Pictures that fit and follow the pattern of an endless plane, and the keys of --watch.

#include "runtime/render/camera.hpp"
#include "tests/run/pattern_calls.hpp"

using namespace gcac;
using namespace gcac::testing;

namespace {

class PictureCalls : public PatternCalls {
 public:
  // The script has frames(name), which gives colours of the shape (frame, y, x), and ink(name) for black.
  void check_pictures(const std::string& script) const {
    python(R"(
import subprocess
def frames(name):
    shown = lambda *words: subprocess.check_output([words[0], '-v', 'error', *words[1:]])
    w, h = map(int, shown('ffprobe', '-of', 'csv=p=0', '-show_entries', 'stream=width,height', name).split(b','))
    raw = shown('ffmpeg', '-i', name, '-vsync', '0', '-f', 'rawvideo', '-pix_fmt', 'rgb24', '-')
    return np.frombuffer(raw, np.uint8).reshape(-1, h, w, 3) @ np.array([65536, 256, 1])
ink = lambda name: frames(name) == 0
)" + script);
  }

  // Presses each key in a terminal of 40x13, on a paused run. The script has `screens`, one for each key:
  // where the picture is black.
  void check_watch(const std::string& arguments, const std::string& keys, const std::string& script) const {
    python(
        formatted("command = ['{}', 'run', '--backend', 'interp', '--watch', '--fps', '1'] + '{}'.split()\n"
                  "keys = {}\n",
                  built("gcac"), arguments, keys) +
        R"(
import pty, re, signal, termios
signal.alarm(120)
child, terminal = pty.fork()
if child == 0:
    termios.tcsetwinsize(2, (13, 40))
    os.execv(command[0], command)
unread = b''
def next_screen():
    global unread
    while b'\x1b[J' not in unread: unread += os.read(terminal, 65536)
    text, unread = unread.split(b'\x1b[J', 1)
    *lines, status = text.decode().split('\x1b[H')[-1].split('\n')
    rows = []
    for line in lines:
        black, pixels = {}, []
        for layer, red in re.findall(r'\x1b\[(38|48);2;(\d+)|\u2580', line):
            if layer: black[layer] = red == '0'
            else: pixels.append((black['38'], black.get('48', False)))
        rows += zip(*pixels)
    return np.array(rows), status
next_screen()
os.write(terminal, b' ')
while 'paused' not in next_screen()[1]: pass
screens = []
for key in keys:
    os.write(terminal, key.encode())
    screens.append(next_screen()[0])
os.write(terminal, b'q')
try:
    while os.read(terminal, 65536): pass
except OSError: pass
assert os.waitpid(child, 0)[1] == 0
corner = lambda screen: tuple(np.argwhere(screen).min(0))
)" + script);
  }
};

}  // namespace

TEST_CASE_METHOD(PictureCalls, "A still picture is the pattern's box, wherever that has gone") {
  compiled("@glider.rle --steps 4e12 -o @a.png");
  write_pattern("brain", "2A$2B", "/2/3");
  compiled("@brain.rle --steps 5000 --zoom 2 -o @b.png");
  check_pictures(R"(
assert np.array_equal(ink('a.png')[0], np.pad([[0, 1, 0], [0, 0, 1], [1, 1, 1]], 2))
assert np.array_equal(frames('b.png')[0], np.kron(np.pad([[0xFF0000] * 2, [0xFFFF00] * 2], 2), np.ones((2, 2))))
)");
}

TEST_CASE_METHOD(PictureCalls, "A pixel that has any live cell shows it") {
  compiled("@gun.rle --steps 600 --picture-size 23 -o @a.png -o @a.cells");
  write_pattern("far", "o999999999999$999999999999bo");
  csv("@far.rle --steps 0 --picture-size 10 -o @far.png");
  check_pictures(R"(
cells = np.pad([[c == 'O' for c in line.strip()] for line in open('a.cells') if line[0] != '!'], 2)
shrink = -(-max(cells.shape) // 23)
wanted = np.zeros(-(-np.array(cells.shape) // shrink), bool)
wanted[tuple(np.argwhere(cells).T // shrink)] = True
assert shrink > 4 and np.array_equal(ink('a.png')[0], wanted)
assert np.argwhere(ink('far.png')[0]).tolist() == [[0, 0], [9, 9]]
)");
}

TEST_CASE_METHOD(PictureCalls, "A film keeps a ship in sight, and holds still for an oscillator") {
  compiled("@glider.rle --steps 400 --every 10 --picture-size 64 --zoom 4 -o @ship.gif --checkpoint @c.npz");
  compiled("@glider.rle --resume @c.npz --steps 500 --every 10 --picture-size 64 --zoom 4 -o @ship.gif");
  compiled("@blinker.rle --steps 6 -o @blinker.gif");
  check_pictures(R"(
ship, blinker = ink('ship.gif'), ink('blinker.gif')
assert ship.shape == (51, 64, 64) and (ship.sum((1, 2)) == 5 * 16).all()
assert blinker.shape == (7, 512, 512) and blinker.all(0).sum() == 64 and blinker.any(0).sum() == 5 * 64
)");
}

TEST_CASE("A camera shows the whole box, and never turns back at one scale") {
  const run::PixelSize frame =
      GENERATE(run::PixelSize{1, 1}, run::PixelSize{37, 50}, run::PixelSize{512, 512});
  run::Camera camera(8);
  run::Viewport last;
  int direction = 0;
  for (std::int64_t time = 0; time < 400; ++time) {
    // A shuttle that pulses, and at the end two cells as far apart as can be.
    const std::int64_t left = std::abs(time % 120 - 60) * 9, far = std::int64_t(1) << 61;
    const plane::Box box = time < 399 ? plane::Box::at({left, -time, 0}, {3 + time % 3, 2, 1})
                                      : plane::Box{{-far, -far, 0}, {far, far, 1}};
    const run::Viewport view = camera.follow(box, frame);
    for (const int axis : {0, 1}) {
      REQUIRE(view.sample_at(axis, box.low[axis]) >= 0);
      REQUIRE((view.sample_at(axis, box.high[axis] - 1) + 1) * view.zoom <= frame.along(axis));
    }
    const bool keeps_scale = time > 0 && view.shrink == last.shrink && view.zoom == last.zoom;
    const int move = int(view.corner[0] > last.corner[0]) - int(view.corner[0] < last.corner[0]);
    REQUIRE((!keeps_scale || move * direction >= 0));
    direction = !keeps_scale ? 0 : move != 0 ? move : direction;
    last = view;
  }
}

TEST_CASE_METHOD(PictureCalls, "The diagram of an endless line is as wide as its pattern gets") {
  write("p.rule",
        "program p; grid row[1] boundary endless of a: bool; end\n"
        "init do foreach row do a <= true; end end\n"
        "step do foreach row do a <= self[-1].a != self[1].a; end end");
  csv("@p.rule --steps 20 -o @a.png -o @a.gif");
  check_pictures(R"(
rows = [np.arange(45) == 22]
for step in range(20): rows.append(np.roll(rows[-1], 1) ^ np.roll(rows[-1], -1))
assert np.array_equal(ink('a.png')[0], rows)
assert np.array_equal(ink('a.gif')[-1].sum(1), np.sum(rows, 1))
)");
}

TEST_CASE_METHOD(PictureCalls, "What holds only the window says so when live cells are outside it") {
  write("p.rule",
        "program p; grid g[4, 4] boundary endless of a: bool; end\n"
        "init do g[1, 1].a <= true; end step do foreach g do a <= self[-1, 0].a; end end\n"
        "view flipped[4, 4] do return g[y, x].a ? 0 : 0xFFFFFF; end");
  const std::string output = GENERATE("a.npy", "a.npz", "a.nc", "a.vti", "a.png");
  const auto messages = [&](int steps) {
    const Outcome outcome =
        call(formatted("run @p.rule --backend interp -q --steps {} -o @{}", steps, output));
    REQUIRE(outcome.status == 0);
    return outcome.err;
  };
  CHECK(messages(2).empty());
  CHECK(contains(messages(3), "at generation 3 live cells lie outside"));
}

TEST_CASE_METHOD(PictureCalls, "--watch zooms, pans and fits again on an endless plane") {
  write_pattern("block", "2o$2o");
  check_watch("block.rle", R"(['f', 'o', '\x1b[C', 'j', 'i', 'f'])", R"(
fit, out, right, down, back, again = screens
assert [screen.sum() for screen in (fit, out, right)] == [256, 64, 64]
assert np.subtract(corner(right), corner(out)).tolist() == [0, -12]
assert np.subtract(corner(down), corner(right)).tolist() == [-8, 0]
assert not np.array_equal(back, fit) and np.array_equal(again, fit)
)");
}

TEST_CASE_METHOD(PictureCalls, "--watch zooms and pans within a bounded grid") {
  write("block.rle", "x = 2, y = 2, rule = B3/S23:T40,24\n2o$2o!\n");
  check_watch("block.rle", "['f', 'i', 'l', 'l', 'h', 'f']", R"(
fit, near, right, edge, left, again = screens
assert [screen.sum() for screen in (fit, near)] == [4, 16] and corner(near) == (10, 18)
assert corner(right) == (10, 8) and corner(edge) == (10, 0) and edge.sum() == 8
assert np.array_equal(left, right) and np.array_equal(again, fit)
)");
}
