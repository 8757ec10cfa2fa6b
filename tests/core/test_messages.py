from datetime import UTC, datetime, timedelta

import pytest

from dashboard.core.i18n import duration, ngettext
from dashboard.core.messages import Message, decode, encode, message, verbatim


@message("test.waited")
def waited(count: int, span: timedelta, since: datetime, why: Message) -> str:
    rows = ngettext("%(num)s row", "%(num)s rows", count)
    return f"{rows} waited {duration(span)} from {since:%H:%M}. {why}"


def test_a_message_is_stored_as_facts_and_worded_when_read():
    made = waited(1204, timedelta(minutes=105), datetime(2026, 9, 10, 12, 30, tzinfo=UTC), verbatim("100% é"))

    assert "rows" not in encode(made)
    assert decode(encode(made)) == made
    assert str(decode(encode(made))) == "1,204 rows waited 1 hr 45 min from 12:30. 100% é"


@pytest.mark.parametrize("text", ["Paused by ops@example.com.", "", '{"code":', '{"code":"nobody.knows"}'])
def test_a_sentence_that_a_release_stored_keeps_its_text(text):
    assert str(decode(text)) == text


def test_typed_text_never_passes_for_a_message():
    typed = '{"code":"verbatim","params":{"text":"something else"}}'

    assert str(decode(encode(verbatim(typed)))) == typed


def test_a_code_has_one_wording():
    with pytest.raises(RuntimeError, match="declared twice"):
        message("test.waited")(lambda: "")
