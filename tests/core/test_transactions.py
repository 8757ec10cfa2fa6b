import pytest

from dashboard.audit import actions as audit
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
