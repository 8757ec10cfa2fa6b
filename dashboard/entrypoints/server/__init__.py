"""Serves the app with gunicorn, and keeps one worker process running beside it."""

import logging
import os
import pickle
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from dashboard.core import db_errors, installation
from dashboard.core.database import db
from dashboard.core.errors import UserError
from dashboard.entrypoints.server.slow_clients import ImpatientWorker
from dashboard.settings import Settings

GRACE_SECONDS = 45
"""Long enough for a call to the provider to finish."""
RESTART_SECONDS = 2

log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise UserError(f"Cannot listen on {host}:{port} ({reason}). Choose another --port.") from None
    # For those who connect before gunicorn starts.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(
    app: Flask, listener: socket.socket, *, worker: bool, on_exit: Callable[[], None] = lambda: None
) -> None:
    app.config["SERVED_AT"] = address = address_of(listener)
    with app.app_context():
        installation.record_address(address)
        db.engine.dispose()  # A database connection must not cross a fork.
    log.info("Listening on %s", address)
    background = WorkerProcess(app.extensions["settings"], address) if worker else None
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": 2,
        "worker_class": ImpatientWorker,
        "threads": 32,
        "sendfile": False,  # It would bypass the socket's time limit.
        # A proxy may send a POST just as an idle connection is closed, and then answers 502.
        "keepalive": 0,
        "graceful_timeout": GRACE_SECONDS,
        "limit_request_line": 8190,
        "forwarded_allow_ips": "",
        "control_socket_disable": True,
        "loglevel": "warning",
        "post_worker_init": lambda _worker: _announce(app),
        "on_exit": lambda _arbiter: on_exit(),
    }
    Supervisor(Application(app, options), background).run()


def _announce(app: Flask) -> None:
    """An open connection is how a restore or a change of key can tell that PostgreSQL is being served."""
    with app.app_context(), suppress(*db_errors.FAILURES):
        db.engine.connect().close()


class WorkerProcess:
    def __init__(self, settings: Settings, served_at: str) -> None:
        self.settings, self.served_at = settings, served_at
        self.process: subprocess.Popen[bytes] | None = None
        self.started = -float("inf")

    def keep_running(self) -> None:
        alive = self.process and self.process.poll() is None
        if alive or time.monotonic() - self.started < RESTART_SECONDS:
            return
        if self.process:
            log.warning("The worker ended, and is being restarted")
        self.started = time.monotonic()
        command = [sys.executable, "-P", "-m", "dashboard.entrypoints.worker"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        if self.process.stdin:
            with self.process.stdin as pipe:
                pickle.dump((self.settings, os.getpid(), self.served_at), pipe)

    @contextmanager
    def stopping(self) -> Iterator[None]:
        """It winds down during the block, and has ended after it."""
        deadline = time.monotonic() + GRACE_SECONDS
        if self.process:
            self.process.terminate()
        yield
        if self.process:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(max(deadline - time.monotonic(), 0))
            self.process.kill()


class Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, options: dict[str, object]) -> None:
        self.app, self.options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self.app


class Supervisor(Arbiter):  # type: ignore[misc]
    """Gunicorn's master, which looks at its processes once a second, looks at ours too."""

    def __init__(self, application: Application, background: WorkerProcess | None) -> None:
        self.background = background
        super().__init__(application)

    def manage_workers(self) -> None:
        super().manage_workers()
        if self.background:
            self.background.keep_running()

    def stop(self, graceful: bool = True) -> None:
        with self.background.stopping() if self.background else nullcontext():
            super().stop(graceful)
