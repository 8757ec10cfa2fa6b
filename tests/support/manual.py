"""Takes commands from the manual, and runs them in a shell."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.postgres import program

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


def blocks(page):
    return re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)


def block_with(words, name):
    [found] = [block for block in blocks(DOCS / name) if words in block]
    return found


def shell(installation, script):
    tools = [Path(sys.executable).parent, Path(program("pg_dump")).parent, installation.environment["PATH"]]
    environment = installation.environment | {"PATH": ":".join(map(str, tools))}
    options = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
    }
    return subprocess.run(["bash", "-ec", script], cwd=installation.folder, env=environment, **options)


def run_script(installation, script):
    result = shell(installation, script)
    assert result.returncode == 0, result.stdout
    return result.stdout
