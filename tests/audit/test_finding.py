"""Finding entries in the audit log."""

import pytest

from dashboard.audit.actions import record
from dashboard.core.i18n import ngettext
from dashboard.core.messages import Message, message, verbatim

ID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"


@message("test.put_aside")
def put_aside(how_many: int, justification: Message) -> str:
    return ngettext("Put %(num)s aside: %(why)s", "Put %(num)s aside: %(why)s", how_many, why=justification)


@pytest.fixture
def entries(mirror):
    record(
        "token Équipe", "job.start", ID, detail=verbatim("AÇÃO urgente"), connection_id=mirror.connection.id
    )
    record("token Equipe", "user.add", "ana@example.com")


@pytest.mark.parametrize(
    "query",
    [
        {"actor": "token Équipe"},
        {"actor": "TOKEN équipe"},
        {"q": "Équipe"},
        {"q": "équipe"},
        {"q": "ação URGENTE"},
        {"q": "acao urgente"},
        {"q": "job.start"},
        {"q": "start a JOB"},
        {"q": ID[:8].upper()},
        {"q": f"https://hookwatch.example.com/deliveries/{ID}"},
    ],
)
def test_it_finds_what_it_shows_whatever_the_case(viewer, entries, query):
    page = viewer.get("/audit", query_string=query)

    assert page.texts("tbody .clip") == ["token Équipe"]


@pytest.fixture
def worded(mirror):
    reason = verbatim(f'João said "paid"\r\n in C:\\books, 100% of {ID}')
    record("ana", "dead_letter.dismiss", detail=put_aside(1204, reason))
    record("bia", "dead_letter.dismiss", detail=put_aside(1, verbatim("Sent twice")))


@pytest.mark.parametrize(
    "text",
    [
        "put 1,204 aside",
        "aside: JOÃO",
        "joao",
        "Joa\u0303o",
        'said "paid" in C:\\books',
        "100%",
        ID,
        f"Delivery id: {ID.replace('-', '').upper()}",
    ],
)
def test_it_finds_the_words_and_the_facts_of_a_stored_message(viewer, worded, text):
    assert viewer.get("/audit", query_string={"q": text}).texts("tbody .clip") == ["ana"]
    assert viewer.get("/audit.csv", query_string={"q": text}).html.count("dead_letter.dismiss") == 1


@pytest.mark.parametrize(
    "text",
    ["code", "params", "how_many", "justification", "put_aside", "verbatim", "{", '":"', '\\"', "\\r", ".*"],
)
def test_it_finds_nothing_of_how_a_message_is_stored(viewer, worded, text):
    assert viewer.get("/audit", query_string={"q": text}).texts("tbody tr") == []


def test_a_search_goes_on_over_pages_and_keeps_the_other_filters(sim, viewer):
    for number in range(240):
        detail = put_aside(number, verbatim("even" if number % 2 == 0 else "odd"))
        record("ana" if number < 220 else "bia", "dead_letter.dismiss", f"n{number}", detail=detail)
        sim.advance(number % 7 == 0)

    pages = [viewer.get("/audit?q=aside:+even&actor=ana")]
    while pages[-1].soup.select("a[rel=next]"):
        pages.append(pages[-1].follow("Older"))

    assert [len(page.texts("tbody tr")) for page in pages] == [50, 50, 10]
    targets = [target for page in pages for target in page.texts("tbody td:nth-child(4)")]
    assert targets == [f"n{number}" for number in range(218, -1, -2)]


def test_choosing_a_connection_says_that_it_hides_the_entries_about_users(viewer, entries):
    page = viewer.get("/audit?connection=Ishtaran&q=ana@example.com")

    assert page.texts("tbody tr") == []
    assert "about users" in page.texts("#only-connection")[0]
    everything = page.follow("Include all entries")
    assert (everything.texts("tbody .clip"), everything.texts("#only-connection")) == (["token Equipe"], [])
