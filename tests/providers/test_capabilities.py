"""A capability that nothing asks about would promise a safeguard that does not exist."""

import ast
from pathlib import Path

import pytest

from dashboard.providers.profile import Capability

PACKAGE = Path(__file__).parents[2] / "dashboard"


@pytest.fixture(scope="module")
def asked_about():
    """Hiding a button is not enough, so only the code of the mirror and the operations counts."""
    sources = [*PACKAGE.glob("mirror/**/*.py"), *PACKAGE.glob("operations/**/*.py")]
    nodes = (node for path in sources for node in ast.walk(ast.parse(path.read_text())))
    return {ast.unparse(node) for node in nodes if isinstance(node, ast.Attribute)}


@pytest.mark.parametrize("capability", Capability)
def test_a_use_case_asks_about_each_capability(asked_about, capability):
    assert f"Capability.{capability.name}" in asked_about
