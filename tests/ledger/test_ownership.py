"""Only the ledger writes an operation."""

import re
from pathlib import Path

import pytest

import dashboard
from dashboard.core.transactions import transaction
from dashboard.ledger import actions as ledger
from dashboard.ledger.models import Kind
from tests.support.mirror import ACTOR

SOURCE = Path(dashboard.__file__).parent
WRITE = re.compile(
    r"""\b(insert|update|delete|upsert)\(\s*(table\()?Operation\b
    | (table\(Operation\)|Operation\.__table__)\s*\.(insert|update|delete)\b
    | =\s*table\(Operation\)$
    | \b(?i:insert\ into|update|delete\ from)\ operations\b""",
    re.VERBOSE | re.MULTILINE,
)


def test_no_other_package_has_a_statement_that_writes_one():
    writers = {path.relative_to(SOURCE) for path in SOURCE.rglob("*.py") if WRITE.search(path.read_text())}

    assert writers == {Path("ledger/actions.py"), Path("ledger/carry_over.py")}


def test_setting_an_attribute_is_refused(mirror):
    connection_id = mirror.connection.id
    with transaction():
        call = ledger.begin(connection_id, Kind.ROTATE, "key", "target", ACTOR)

    with pytest.raises(RuntimeError, match="Only the ledger"), transaction():
        call.is_active = False

    assert call.is_active
