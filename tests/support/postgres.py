"""A throwaway PostgreSQL server on a Unix socket."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg


def program(name):
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    assert found, f"PostgreSQL's {name} is not installed"
    return str(found)


class Postgres:
    def __init__(self, *settings):
        self.settings = settings
        self.folder = Path(tempfile.mkdtemp(prefix="hookwatch-pg-"))
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "--mode=immediate")
        shutil.rmtree(self.folder)

    def start(self):
        settings = ("listen_addresses=", f"unix_socket_directories={self.folder}", *self.settings)
        self._run(
            "pg_ctl", "start", "--log", self.folder / "log", "-o", " ".join(f"-c {each}" for each in settings)
        )

    def crash(self):
        self.execute("CHECKPOINT")  # Or the next start would replay every earlier test.
        self._run("pg_ctl", "stop", "--mode=immediate")

    def url(self, name):
        return f"postgresql://postgres@/{name}?host={self.folder}"

    def execute(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute(statement)

    def create(self, name, template="template0"):
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def _run(self, name, *arguments):
        command = [program(name), *arguments, "-D", self.folder / "data"]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)
