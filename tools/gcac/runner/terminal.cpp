#include "tools/gcac/runner/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "runtime/support/error.hpp"

namespace gcac::run {
namespace {

constexpr const char* enter_own_screen = "\x1b[?1049h\x1b[?25l";
constexpr const char* leave_own_screen = "\x1b[?25h\x1b[?1049l";

winsize window_size() {
  winsize size = {};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 0 && size.ws_row > 2 ? size : winsize{.ws_row = 24, .ws_col = 80};
}

void set_color(std::string& text, int layer, io::Color color, std::optional<io::Color>& current) {
  if (color == current) return;
  current = color;
  text += formatted("\x1b[{};2;{};{};{}m", layer, io::channel(color, 0), io::channel(color, 1),
                    io::channel(color, 2));
}

std::optional<char> next_byte(int keyboard, double seconds) {
  pollfd request = {keyboard, POLLIN};
  if (poll(&request, 1, int(std::max(seconds, 0.0) * 1000)) <= 0) return std::nullopt;
  char pressed = 0;
  return read(keyboard, &pressed, 1) == 1 ? pressed : 'q';  // The terminal has gone.
}

}  // namespace

Screen::Screen() : keyboard_(open("/dev/tty", O_RDONLY | O_CLOEXEC)) {
  if (keyboard_ < 0) throw call_error("--watch needs a terminal to read keys from");
  tcgetattr(keyboard_, &saved_);
  termios direct = saved_;
  direct.c_lflag &= ~(ICANON | ECHO);
  direct.c_cc[VMIN] = 1;
  // Ctrl-Z and Ctrl-\ would hand the shell a terminal in this state.
  direct.c_cc[VSUSP] = direct.c_cc[VQUIT] = _POSIX_VDISABLE;
  tcsetattr(keyboard_, TCSANOW, &direct);
  std::fputs(enter_own_screen, stderr);
}

Screen::~Screen() {
  std::fputs(leave_own_screen, stderr);
  tcsetattr(keyboard_, TCSAFLUSH, &saved_);
  close(keyboard_);
}

std::optional<char> Screen::key(double seconds) const {
  constexpr char escape = '\x1b';
  constexpr double within_sequence = 0.02;
  const std::optional<char> first = next_byte(keyboard_, seconds);
  if (first != escape) return first;
  std::optional<char> last = next_byte(keyboard_, within_sequence);
  if (last != '[' && last != 'O') return last;
  // A sequence ends at its first letter.
  do last = next_byte(keyboard_, within_sequence);
  while (last && *last < '@');
  return last && *last >= 'A' && *last <= 'D' ? "kjlh"[*last - 'A'] : escape;
}

void Screen::show(const io::Picture& picture, std::string_view status) const {
  const std::string text =
      formatted("\x1b[H{}{}\x1b[J", terminal_text(picture), status.substr(0, window_size().ws_col - 1));
  std::fputs(text.c_str(), stderr);
}

PixelSize terminal_size() {
  const winsize size = window_size();
  return {size.ws_col, 2 * (size.ws_row - 1)};
}

std::string terminal_text(const io::Picture& picture) {
  constexpr int foreground = 38;
  constexpr int background = 48;
  std::string text;
  for (std::int64_t y = 0; y < picture.height; y += 2) {
    std::optional<io::Color> upper;
    std::optional<io::Color> lower;
    for (std::int64_t x = 0; x < picture.width; ++x) {
      set_color(text, foreground, picture.pixels[y * picture.width + x], upper);
      if (y + 1 < picture.height)
        set_color(text, background, picture.pixels[(y + 1) * picture.width + x], lower);
      text += "\u2580";
    }
    // In a full line the cursor stays on the last character, which clearing would remove.
    text += picture.width < window_size().ws_col ? "\x1b[0m\x1b[K\n" : "\x1b[0m\n";
  }
  return text;
}

}  // namespace gcac::run
