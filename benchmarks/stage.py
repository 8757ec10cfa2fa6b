"""Sets up what is measured: a synced installation, its server, and the baselines' servers."""

import json
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import requests

from benchmarks.history import Provider
from tests.support.processes import Installation, http
from tests.support.waiting import wait_until

PASSWORD = "benchmark password"
ROUNDS = 41
MEASURE = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
printed = subprocess.check_output([sys.executable, *sys.argv[1:]], text=True)
seconds = time.perf_counter() - started
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps({"seconds": seconds, "megabytes": peak / 1e6, "printed": printed}))
"""
"""A small process starts each one, because a child's peak memory begins at its parent's."""

Target = tuple[requests.Session, str]


def install(folder: Path, provider: Provider, **environment: str) -> Installation:
    folder.mkdir()
    installation = Installation(folder)
    installation.environment |= provider.environment | environment | {"PYTHONPATH": str(Path.cwd())}
    return installation


def run_python(installation: Installation, *arguments: str) -> dict[str, Any]:
    """Run a whole process. Returns its `seconds`, its peak `megabytes` and what it `printed`."""
    command = [sys.executable, "-c", MEASURE, *arguments]
    printed = subprocess.check_output(command, cwd=installation.folder, env=installation.environment)
    return dict(json.loads(printed))


def contend(installation: Installation, *arguments: str) -> dict[str, Any]:
    """Run a contender. Returns its `seconds` less start-up, its peak `megabytes` and its `result`."""
    process = run_python(installation, "-m", "benchmarks.contenders", *arguments)
    return process | dict(json.loads(process["printed"]))


@contextmanager
def serving(installation: Installation) -> Iterator[str]:
    installation.run(
        "user", "add", "bench@example.com", "--role", "operator", "--password-stdin", stdin=PASSWORD
    )
    server = installation.start("serve", "--port", "0", "--no-worker")
    try:
        yield server.url
    finally:
        server.stop()


def sign_in(url: str) -> requests.Session:
    session = http()
    token = re.findall(r'name="csrf_token" value="([^"]+)"', session.get(f"{url}/login").text)[0]
    form = {"email": "bench@example.com", "password": PASSWORD, "csrf_token": token}
    assert session.post(f"{url}/login", data=form).url == f"{url}/"
    return session


@contextmanager
def baseline_server(*arguments: str) -> Iterator[str]:
    """`{port}` in an argument stands for a free port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *(argument.format(port=port) for argument in arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: _answers(f"http://127.0.0.1:{port}/-/"))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def fetch(session: requests.Session, url: str, **headers: str) -> float:
    """In milliseconds."""
    started = time.perf_counter()
    reply = session.get(url, headers=headers, allow_redirects=False)
    assert reply.status_code == 200, (url, reply.status_code)
    return (time.perf_counter() - started) * 1000


def medians(targets: Mapping[Any, Target], rounds: int = ROUNDS) -> dict[Any, float]:
    """The targets take turns, so that a noisy moment falls on all of them."""
    samples = [{name: fetch(*target) for name, target in targets.items()} for _ in range(rounds + 2)][2:]
    return {name: statistics.median(each[name] for each in samples) for name in targets}


def report(work: str, measured: str, target: str = "", met: bool | None = None) -> None:
    verdict = {True: "met", False: "MISSED", None: ""}[met]
    print(f"| {work} | {measured} | {target} | {verdict} |", flush=True)


def _answers(url: str) -> bool:
    with suppress(requests.ConnectionError):
        return bool(http().get(url).status_code)
    return False
