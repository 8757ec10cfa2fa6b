"""What a page has read is shared only while nothing can rest on it."""

from itertools import count

from dashboard.core import remembering
from dashboard.core.database import db
from dashboard.core.transactions import stop_reading, transaction


def test_a_reading_is_kept_only_when_asked_and_never_for_a_transaction(mirror):
    reads = count()

    @remembering.remembered
    def read():
        db.session.connection()
        return next(reads)

    assert [read(), read()] == [0, 1]
    remembering.start()
    assert [read(), read()] == [2, 2]
    with transaction():
        assert [read(), read()] == [3, 4]
    assert [read(), read()] == [5, 5]
    stop_reading()
    assert read() == 6
    remembering.stop()
    assert read() == 7
