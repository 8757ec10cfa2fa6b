import re
from pathlib import Path

import pytest

import dashboard
from dashboard.audit import actions as audit
from dashboard.core.database import db
from dashboard.core.transactions import stop_reading, transaction


def test_a_transaction_commits_all_or_nothing(mirror):
    def record(action, then=lambda: None):
        with transaction():
            audit.record("test", action)
            then()

    record("test.kept")
    with pytest.raises(ZeroDivisionError):
        record("test.lost", then=lambda: 1 / 0)

    assert (len(mirror.audit("test.kept")), len(mirror.audit("test.lost"))) == (1, 0)


def test_a_transaction_holds_neither_another_nor_a_wait(app):
    with pytest.raises(RuntimeError, match="do not nest"), transaction(), transaction():
        pass
    with pytest.raises(RuntimeError, match="Nothing may wait"), transaction():
        stop_reading()


@pytest.mark.engines("sqlite")
@pytest.mark.parametrize("flushed", [False, True])
def test_a_transaction_never_commits_what_was_changed_outside_it(app, flushed):
    audit.record("test", "test.stray")
    if flushed:
        db.session.flush()

    with pytest.raises(RuntimeError, match="outside a transaction"), transaction():
        pass


def test_only_one_module_ends_a_transaction():
    source = Path(dashboard.__file__).parent
    ending = [
        path for path in source.rglob("*.py") if re.search(r"session\.(commit|rollback)\(", path.read_text())
    ]

    assert ending == [source / "core/transactions.py"]
