"""Times the server of `gcac play` at full speed, for a page of 1280 x 720 that takes every frame.

python play.py GCAC BACKEND RULE WIDTHxHEIGHT...
"""

import http.client
import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

SCREEN = 1280, 720
SECONDS = 4


class Page:
    def __init__(self, url: str) -> None:
        self.url = urlsplit(url)
        self.connection = http.client.HTTPConnection(self.url.netloc)

    def ask(self, method: str, path: str) -> Any:
        self.connection.request(method, self.url.path + path, headers={"Origin": f"http://{self.url.netloc}"})
        response = self.connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise RuntimeError(body.decode())
        return json.loads(body[: body.find(b"\n")] if path.startswith("frame") else body)


def watch(page: Page, frame: str) -> tuple[float, float]:
    """Frames and steps a second. Like the page, it fetches the plots too."""
    first = status = page.ask("GET", frame)
    start, frames = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        status = page.ask("GET", f"{frame}&after={status['revision']}")
        frames += 1
        if frames % 8 == 0:
            page.ask("GET", "plots")
    seconds = time.perf_counter() - start
    return frames / seconds, (status["generation"] - first["generation"]) / seconds


def answer_time(page: Page, control: str, frame: str) -> str:
    """From a control to the end of a frame that shows it."""
    times = []
    for _ in range(20):
        time.sleep(0.023)
        start = time.perf_counter()
        page.ask("POST", control)
        page.ask("GET", frame)
        times.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(times):.0f} ms (at worst {max(times):.0f})"


def unwatched_rate(gcac: str, options: list[str], steps: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        stats = Path(folder, "stats.json")
        subprocess.run(
            [gcac, "run", *options, "--steps", str(steps), "--stats", stats],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        return steps / float(json.loads(stats.read_text())["run_seconds"])


def measure(gcac: str, backend: str, rule: str, size: str) -> None:
    options = [rule, "--size", size, "--backend", backend, "--quiet"]
    with subprocess.Popen(
        [gcac, "play", "--no-browser", *options], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            page = Page(server.stdout.readline().strip())
            run = page.ask("GET", "run")["run"]
            width, height, _ = (run["views"] + run["fields"])[0]["extents"]
            shrink = max(min(width // SCREEN[0], height // SCREEN[1]), 1)
            frame = (
                f"frame?subject=&from=0,0,0&to={SCREEN[0] * shrink},{SCREEN[1] * shrink},0&shrink={shrink}"
            )
            page.ask("POST", "speed?unlimited=1")
            frames, rate = watch(page, frame)
            stroke = f"paint?field=&from=0,0,0&to={30 * shrink},{30 * shrink},0&width=32&value=1"
            answers = [answer_time(page, control, frame) for control in ("play", stroke)]
        finally:
            server.send_signal(signal.SIGINT)
    share = rate / unwatched_rate(gcac, options, round(rate * SECONDS / 8) * 8)
    print(
        f"{rule} {size} on {run['device']}: {frames:.1f} frames a second, {share:.0%} of the unwatched rate;"
    )
    print(f"  a control shows in {answers[0]}, and a stroke of 30 pixels in {answers[1]}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    for rule_name, grid_size in zip(sys.argv[3::2], sys.argv[4::2], strict=True):
        measure(sys.argv[1], sys.argv[2], rule_name, grid_size)
