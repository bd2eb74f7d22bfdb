"""Whom the server of `gcac play` answers, and what a page cannot make it do."""

import contextlib
import os
import random
import re
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest
from page_client import Page, Refusal, playing

RULE = "program p; {} grid g[64, 64] of a: bool; end step do foreach g do a <= chance(0.5); end end"


@pytest.fixture
def page(tmp_path):
    (tmp_path / "part.rule").write_text("const part = 1;")
    (tmp_path / "p.rule").write_text(RULE.format('import "part.rule";'))
    with playing("p.rule --backend cpu -q", tmp_path) as page:
        yield page


def connected(page):
    return socket.create_connection(("127.0.0.1", page.port), timeout=60)


def first_line(page, request):
    with connected(page) as connection:
        with contextlib.suppress(ConnectionError):
            connection.sendall(request)
        return connection.recv(100).split(b"\r\n")[0].decode()


def test_it_listens_on_loopback_alone_with_a_new_token_each_time(page, tmp_path):
    rows = [
        line.split()
        for table in ("tcp", "tcp6")
        if (path := Path("/proc/net", table)).exists()
        for line in path.read_text().splitlines()
    ]
    assert [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{page.port:04X}")] == [
        f"0100007F:{page.port:04X}"
    ]
    assert re.fullmatch("/[0-9a-f]{32}/", page.home)
    with playing("--backend cpu -q", tmp_path) as other:
        assert other.home != page.home


def test_every_request_needs_the_token_the_host_and_the_origin(page):
    own = {"Origin": f"http://{page.host}"}
    for path in "", "main.js", "run", "rule", "checkpoint.npz":
        assert page.raw("GET", page.home + path)[0] == 200
        for start in "/", page.home[:-2] + "/", page.home[:-2] + "x/", page.home[:-1] + "0/":
            assert page.raw("GET", start + path)[0] == 403
        for host in "example.test", f"localhost.example.test:{page.port}", "127.0.0.1@example.test", "":
            assert page.raw("GET", page.home + path, {"Host": host})[0] == 403
        assert page.raw("GET", page.home + path, {"Origin": "http://example.test"})[0] == 403
    for origin in {}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}:
        assert page.raw("POST", page.home + "step", origin)[0] == 403
    assert page.raw("POST", "/step", own)[0] == 403
    assert page.raw("GET", page.home + "step")[0] == 404
    assert page.checkpoint()["generation"] == 0
    # As through a tunnel.
    assert (
        page.raw("POST", page.home + "step", {"Host": "localhost:9", "Origin": "http://localhost:9"})[0]
        == 200
    )
    assert page.raw("GET", page.home[:-1])[1]["Location"] == page.home
    assert "script-src 'self';" in page.raw("GET", page.home)[1]["Content-Security-Policy"]


def test_a_browser_is_given_a_ticket_that_serves_once(tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text('#!/bin/sh\necho "$1" >given.part && mv given.part given\n')
    opener.chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "DISPLAY": ":0", "SSH_CONNECTION": ""}
    with playing("--backend cpu -q", tmp_path, **environment) as page:
        deadline = time.monotonic() + 60
        while not (tmp_path / "given").exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        ticket = Page((tmp_path / "given").read_text().strip()).home
        assert page.home.strip("/") not in ticket
        assert page.raw("GET", ticket)[1]["Location"] == page.home
        assert page.raw("GET", ticket)[0] == 403


def test_text_from_the_page_reaches_no_file(page, tmp_path):
    (tmp_path / "other.rule").write_text("private words")
    (tmp_path / "code.hpp").write_text("inline int one() { return 1; }")
    (tmp_path / "glider.rle").write_text("x = 3, y = 3\nbo$2bo$3o!")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for name in (
        "other.rule",
        "absent.rule",
        tmp_path / "other.rule",
        "./part.rule",
        "gcac/../other.rule",
        "code.hpp",
    ):
        with pytest.raises(Refusal, match=r"a page can|library has only") as refused:
            page.post("rule", RULE.format(f'import "{name}";'))
        assert b"private" not in refused.value.body
    for text in "glider.rle", "x = 1, y = 1, rule = other\no!", "@RULE other\n@TABLE\n":
        with pytest.raises(Refusal, match="mistakes"):
            page.post("rule", text)
    with pytest.raises(Refusal):
        page.post("drop", "", field="a", at=(0, 0, 0), name=tmp_path / "glider.rle")
    for path in "../other.rule", "%2e%2e/other.rule", f"/{tmp_path}/other.rule":
        assert page.raw("GET", page.home + path)[0] == 404
    page.post("rule", RULE.format('import "part.rule"; observe twice = 2 * part;'))
    with pytest.raises(Refusal, match="a page can"):
        page.post("rule", RULE.format('import "other.rule";'))
    assert page.get("run")["run"]["savedName"] == "p-edited.rule"
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_oversized_and_malformed_requests_are_refused(page):
    start = f"POST {page.home}rule HTTP/1.1\r\nHost: {page.host}\r\nOrigin: http://{page.host}\r\n".encode()
    assert " 413 " in first_line(page, start + b"Content-Length: 99999999999\r\n\r\n")
    assert " 413 " in first_line(page, start + b"Transfer-Encoding: chunked\r\n\r\nffffffff\r\n")
    assert " 400 " in first_line(page, start + b"Content-Length: -1\r\n\r\n")
    assert re.search(" (400|413) ", first_line(page, start + b"Long: " + b"a" * 70_000))
    assert " 400 " in first_line(page, b"\x16\x03\x01 not http\r\n\r\n")
    assert " 501 " in first_line(page, start.replace(b"POST", b"PUT") + b"\r\n")
    for query in (
        {"to": (5000, 1, 0)},
        {"to": (4096, 4096, 0)},
        {"shrink": 0},
        {"from_": (2**62, 0, 0)},
        {"to": "1,1"},
        {"low": "nan"},
    ):
        with pytest.raises(Refusal, match="400"):
            page.frame(**query)
    for query in {"width": 10**6, "to": (0, 0, 0)}, {"width": 1, "to": (2**50, 0, 0)}, {"width": 1}:
        with pytest.raises(Refusal, match="400"):
            page.post("paint", field="a", from_=(0, 0, 0), **query)
    assert "nothing" in page.frame("nothing")[0]["pictureProblem"]


def test_pages_that_stall_or_vanish_hold_up_nothing_and_take_no_memory(tmp_path):
    def megabytes():
        return (
            int(Path(f"/proc/{page.process.pid}/statm").read_text().split()[1])
            * os.sysconf("SC_PAGE_SIZE")
            / 1e6
        )

    def vanish(count):
        for _ in range(count):
            with connected(page) as connection:
                connection.sendall(request)
                connection.recv(1)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with playing(
        "life --size 2048x2048 --backend cpu -q", tmp_path, ASAN_OPTIONS="quarantine_size_mb=0"
    ) as page:
        frame = "frame?subject=&from=0,0,0&to=2048,2048,0&shrink=1"
        request = f"GET {page.home}{frame} HTTP/1.1\r\nHost: {page.host}\r\n\r\n".encode()
        vanish(10)
        before = megabytes()
        with connected(page) as stalled, connected(page) as half_sent:
            stalled.sendall(request * 100)
            half_sent.sendall(request[:40])
            vanish(60)
            reached = page.status()["generation"]
            page.until(lambda status: status["generation"] > reached + 20)
            # The frames that were asked for are 670 MB.
            assert megabytes() - before < 150


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ("life --sweep width=1,2", 2, "--sweep"),
        ("-o end.png", 2, "give a program too"),
        ("life -p nothing=1", 2, "no scalar parameter"),
        ("nothing", 1, "no shipped rule"),
        ("--port {port}", 3, "cannot listen on port"),
    ],
)
def test_a_wrong_call_starts_no_server(page, words, status, reason):
    line = [os.environ["GCAC"], "play", "--backend", "cpu", *words.format(port=page.port).split()]
    ended = subprocess.run(line, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout, reason in ended.stderr) == (status, "", True)


NUMBERS = [0, 1, -1, 2, 3, 31, 63, 64, 65, 255, 4000, 2**31, -(2**31), 2**51, -(2**51), 2**52, 2**63 - 1]
REALS = ["0", "1", "-0", "0.5", "1e308", "-1e308", "5e-324", "nan", "inf", "true", "", "1,2"]
DROPPED = {
    "a.rle": b"x = 3, y = 1\n3o!",
    "a.csv": b"1,0\n0,1\n",
    "a.pgm": b"P2 2 1 255 0 255\n",
    "a.npy": b"\x93NUMPY",
}


@pytest.mark.parametrize(
    "words",
    ["life --size 70x66", "g.rle", "lattice_gas --size 64x64", "heat3d", "elementary"],
)
def test_no_values_in_a_request_end_the_server(words, tmp_path):
    dice = random.Random(words)

    def number():
        return dice.choice(NUMBERS) if dice.random() < 0.3 else dice.randrange(-4, 70)

    def cell():
        return number(), number(), dice.choice([0, 0, number()])

    (tmp_path / "g.rle").write_bytes(DROPPED["a.rle"])
    with playing(f"{words} --backend cpu --paused", tmp_path) as page:
        run = page.get("run")["run"]
        fields = [one["name"] for one in run["fields"]]
        subjects = fields + [one["name"] for one in run["views"]]
        statuses = set()
        for _ in range(500):
            name, body = dice.choice(list(DROPPED.items()))
            query = {"field": dice.choice(fields), "subject": dice.choice(subjects), "name": name}
            query |= {key: cell() for key in ("from_", "to", "at")}
            query |= {
                key: dice.choice([1, number()]) for key in ("shrink", "width", "z", "fixed", "compress")
            }
            query |= {
                key: dice.choice(REALS)
                for key in dice.sample(["value", "low", "high", "steps"], dice.randrange(5))
            }
            path = dice.choice(
                ["frame", "frame", "cell", "picture.png", "paint", "paint", "drop", "clear", "speed", "step"]
            )
            is_look = path in ("frame", "cell", "picture.png")
            try:
                page.ask("GET" if is_look else "POST", path, None if is_look else body, **query)
                statuses.add(200)
            except Refusal as refusal:
                statuses.add(400 if refusal.status == 400 else f"{path} {query}: {refusal}")
        assert statuses == {200, 400}
