"""Asks a viewer's server what its page would."""

import contextlib
import http.client
import io
import json
import os
import signal
import subprocess
import time
from urllib.parse import urlencode, urlsplit

import numpy as np


class Refusal(Exception):
    def __init__(self, status, body):
        super().__init__(f"{status}: {body.decode()}")
        self.status = status
        self.body = body


class Page:
    def __init__(self, url):
        self.url = url
        parts = urlsplit(url)
        self.host, self.port, self.home = parts.netloc, parts.port, parts.path

    def raw(self, method, path, headers=(), body=None):
        with contextlib.closing(http.client.HTTPConnection(self.host, timeout=120)) as connection:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def ask(self, method, path, body=None, /, **query):
        words = {
            key: ",".join(map(str, value)) if isinstance(value, tuple) else value
            for key, value in query.items()
        }
        target = f"{self.home}{path}?{urlencode({key.rstrip('_'): value for key, value in words.items()})}"
        status, _, answer = self.raw(method, target, {"Origin": f"http://{self.host}"}, body)
        if status != 200:
            raise Refusal(status, answer)
        return answer

    def file(self, path, /, **query):
        return self.ask("GET", path, **query)

    def get(self, path, /, **query):
        return json.loads(self.file(path, **query))

    def post(self, path, body=b"", /, **query):
        self.ask("POST", path, body.encode() if isinstance(body, str) else body, **query)

    def frame(self, subject="", from_=(0, 0, 0), to=(4096, 1024, 0), shrink=1, **query):
        """The status, and the picture as rows of RGB or None."""
        from PIL import Image

        status, _, png = self.file(
            "frame", subject=subject, from_=from_, to=to, shrink=shrink, **query
        ).partition(b"\n")
        return json.loads(status), np.array(Image.open(io.BytesIO(png)).convert("RGB")) if png else None

    def status(self, **query):
        return self.frame(to=(1, 1, 0), **query)[0]

    def until(self, holds):
        deadline = time.monotonic() + 120
        while not holds(status := self.status()):
            assert time.monotonic() < deadline, status
            time.sleep(0.01)
        return status

    def step(self, steps=1):
        goal = self.status()["generation"] + steps
        for _ in range(steps):
            self.post("step")
        self.until(lambda status: status["generation"] == goal)

    def checkpoint(self):
        return np.load(io.BytesIO(self.file("checkpoint.npz")))

    def cells(self, field):
        return self.checkpoint()[f"field/{field}"]

    def parameters(self):
        return {one["name"]: one for one in self.get("run")["run"]["parameters"]}


@contextlib.contextmanager
def playing(words, folder, **environment):
    """`gcac play`, which must end well at Ctrl-C."""
    line = [os.environ["GCAC"], "play", *words.split()]
    quiet = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    with subprocess.Popen(
        line, cwd=folder, stdout=subprocess.PIPE, text=True, env=os.environ | quiet | environment
    ) as server:
        try:
            page = Page(server.stdout.readline().strip())
            page.process = server
            yield page
        finally:
            server.send_signal(signal.SIGINT)
            status = server.wait(120)
    assert status == 0
