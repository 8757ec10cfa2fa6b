"""Runs a user's shell command with a time limit, and leaves nothing of it behind if it is cut short."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import Any

from dashboard.core.leases import stopping

SHELL = "/bin/sh"
_APART: dict[str, Any] = {
    "stdout": subprocess.DEVNULL,
    "stderr": subprocess.DEVNULL,
    "start_new_session": True,
}


class ShellFailure(Enum):
    NOT_STARTED = auto()
    TIMED_OUT = auto()
    INTERRUPTED = auto()
    INPUT_UNREAD = auto()
    """It reported success, but left some of its input in the pipe."""


def run(
    command: str, stdin: bytes, environment: Mapping[str, str], seconds: float, *, show_errors: bool = False
) -> int | ShellFailure:
    """The exit status, as a shell reports it. `stdin` must fit in a pipe.

    The output is never read: no filter could know every form in which a command may repeat its input.
    With `show_errors`, its standard error is this process's own.
    """
    if stopping.is_set():
        return ShellFailure.INTERRUPTED
    streams = _APART | {"stderr": None} if show_errors else _APART
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb") as pipe:
        with os.fdopen(write_end, "wb") as feed:
            feed.write(stdin)
        try:
            process = subprocess.Popen([SHELL, "-c", command], stdin=pipe, env=environment, **streams)
        except (OSError, ValueError):
            return ShellFailure.NOT_STARTED
        with _supervised(process):
            outcome = _wait(process, time.monotonic() + seconds)
        return ShellFailure.INPUT_UNREAD if outcome == 0 and pipe.read(1) else outcome


def _wait(process: subprocess.Popen[bytes], deadline: float) -> int | ShellFailure:
    while not stopping.is_set():
        with suppress(subprocess.TimeoutExpired):
            status = process.wait(0.1)
            return status if status >= 0 else 128 - status
        if time.monotonic() >= deadline:
            return ShellFailure.TIMED_OUT
    return ShellFailure.INTERRUPTED


@contextmanager
def _supervised(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Kill its group if it outlasts the block. A watchdog does that if this process is itself killed."""
    watchdog = [SHELL, "-c", 'read released || kill -s KILL -- "-$0"', str(process.pid)]
    try:
        with subprocess.Popen(watchdog, stdin=subprocess.PIPE, env={}, **_APART) as watching:
            yield
            watching.communicate(b"\n")
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
