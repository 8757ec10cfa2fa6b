"""Runs the `hookwatch` command in real processes."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from itertools import count

import requests
from pydantic import SecretStr

from dashboard.providers.registry import PROVIDERS
from tests.support.waiting import wait_until

COMMAND = [sys.executable, "-m", "dashboard"]


def environment_of(settings):
    given = settings.model_dump(by_alias=True, exclude_unset=True, exclude_none=True, exclude={"connections"})
    for name, credentials in settings.connections.items():
        variables = PROVIDERS[name].profile.variables
        given |= {variable: getattr(credentials, part) for part, variable in variables.items()}
    return {
        name: each.get_secret_value() if isinstance(each, SecretStr) else str(each)
        for name, each in given.items()
    }


def http():
    session = requests.Session()
    session.trust_env = False
    return session


class Process:
    def __init__(self, popen, log):
        self.popen = popen
        self.log = log

    @property
    def output(self):
        return self.log.read_text()

    def printed(self, pattern):
        """Waits for the pattern, and returns its first group."""

        def found():
            alive = self.popen.poll() is None
            match = re.search(pattern, self.output)
            assert match or alive, self.output
            return match

        return wait_until(found)[1]

    @property
    def url(self):
        return self.printed(r" is at (\S+)")

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def kill_with_children(self):
        family = self.children()
        self.kill()
        for pid in family:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def children(self):
        """Their commands, by process id."""
        listed = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True)
        rows = (line.split(maxsplit=2) for line in listed.splitlines())
        return {int(pid): command for pid, parent, command in rows if int(parent) == self.popen.pid}

    def stop(self):
        self.popen.terminate()
        return self.popen.wait(60)


class Installation:
    def __init__(self, folder, settings=None):
        self.folder = folder
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
        self.environment |= environment_of(settings) if settings else {}
        self.processes = []
        self.numbers = count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.popen.terminate()
        for process in self.processes:
            process.popen.wait(60)

    def run(self, *arguments, stdin="", **environment):
        options = {"input": stdin, "capture_output": True, "text": True, "timeout": 120}
        return subprocess.run(
            [*COMMAND, *arguments], cwd=self.folder, env=self.environment | environment, **options
        )

    def start(self, *arguments, **environment):
        log = self.folder / f"{arguments[0]}-{next(self.numbers)}.log"
        with log.open("w") as output:
            options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            popen = subprocess.Popen(
                [*COMMAND, *arguments], cwd=self.folder, env=self.environment | environment, **options
            )
        self.processes.append(process := Process(popen, log))
        return process
