"""Saves the time that the tests would spend on the same work over and over. No behaviour changes."""

import gc

import pytest
import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.util import LRUCache
from werkzeug.routing import Rule


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest start first. The tests that share a demo go to one process, so that it starts once."""
    items.sort(key=lambda item: item.path.parent.name not in ("browser", "faults"))
    for item in items:
        if "demo" in item.fixturenames and "own_demo" not in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("demo"))


def pytest_collection_finish():
    gc.freeze()  # Or every collection walks all the imported modules again.


@pytest.fixture(scope="session", autouse=True)
def _routes_compiled_once():
    """Each test makes an app, and compiling the same URL builders was half of that."""
    compile_builder, built = Rule._compile_builder, {}

    def once(rule, append_unknown=True):
        key = (rule.rule, repr(rule.defaults), append_unknown)
        if key not in built:
            built[key] = compile_builder(rule, append_unknown)
        return built[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "_compile_builder", once)
        yield


@pytest.fixture(scope="session", autouse=True)
def _statements_compiled_once():
    """Each test has an engine of its own, and compiling the same SQL again was a quarter of its time."""
    compiled = LRUCache(5000)

    def share(connection):
        connection.execution_options(compiled_cache=compiled)

    sa.event.listen(sa.Engine, "engine_connect", share)
    with pytest.MonkeyPatch.context() as patch:  # The dialect is part of each statement's key.
        patch.setattr(DefaultDialect, "__eq__", lambda one, other: type(one) is type(other))
        patch.setattr(DefaultDialect, "__hash__", lambda one: hash(type(one)))
        yield
