"""Synced installations and their servers. Each is built once, and serves every part that asks for its shape."""

import atexit
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import requests

from benchmarks.history import Provider, Shape, provider_with
from benchmarks.stage import ROUNDS, contend, install, medians, report, serving, sign_in
from tests.support.processes import COMMAND, Installation

_kept = ExitStack()
atexit.register(_kept.close)


@dataclass(frozen=True, eq=False)
class Site:
    shape: Shape
    provider: Provider
    installation: Installation
    url: str
    session: requests.Session

    @property
    def database(self) -> Path:
        return self.installation.folder / "data/hookwatch.db"

    def check_for_failures(self) -> None:
        """No worker runs, so after a wait its pages would only say that sync is down."""
        contend(self.installation, "hookwatch", "quick")


@cache
def shared_provider(shape: Shape) -> Provider:
    return _kept.enter_context(provider_with(shape))


@cache
def shared_site(shape: Shape) -> Site:
    folder = Path(_kept.enter_context(tempfile.TemporaryDirectory(prefix="hookwatch-bench-")))
    return _kept.enter_context(served(shape, synced(folder / "site", shape)))


def installed(folder: Path, shape: Shape, **environment: str) -> Installation:
    return install(folder, shared_provider(shape), HOOKWATCH_DATA_DIR=str(folder / "data"), **environment)


def synced(folder: Path, shape: Shape, **environment: str) -> Installation:
    """By the command, which also finds and counts the incidents."""
    installation = installed(folder, shape, **environment)
    subprocess.check_output([*COMMAND, "sync"], cwd=folder, env=installation.environment)
    return installation


@contextmanager
def served(shape: Shape, installation: Installation) -> Iterator[Site]:
    with serving(installation) as url:
        yield Site(shape, shared_provider(shape), installation, url, sign_in(url))


def compare(
    title: str, paths: Mapping[Site, Mapping[str, str]], target: float | None = None, rounds: int = ROUNDS
) -> None:
    """Report how much slower each page is on the second site than on the first."""
    small, large = paths
    for site in paths:
        site.check_for_failures()
    times = medians(
        {
            (site, name): (site.session, site.url + paths[site][name])
            for name in paths[small]
            for site in paths
        },
        rounds,
    )
    report(f"**{title}**", "")
    for name in paths[small]:
        before, after = times[small, name], times[large, name]
        measured = f"{before:.1f} and {after:.1f} ms, {after / before:.2f}×"
        report(name, measured, *((f"{target}×", after <= target * before) if target else ("", None)))
