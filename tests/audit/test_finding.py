"""Finding entries in the audit log."""

import pytest

from dashboard.audit.actions import record

ID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"


@pytest.fixture
def entries(mirror):
    record("token Équipe", "job.start", ID, detail="AÇÃO urgente", connection_id=mirror.connection.id)
    record("token Equipe", "user.add", "ana@example.com")


@pytest.mark.parametrize(
    "query",
    [
        {"actor": "token Équipe"},
        {"actor": "TOKEN équipe"},
        {"q": "Équipe"},
        {"q": "équipe"},
        {"q": "ação URGENTE"},
        {"q": "job.start"},
        {"q": f"https://hookwatch.example.com/deliveries/{ID}"},
    ],
)
def test_it_finds_what_it_shows_whatever_the_case(viewer, entries, query):
    page = viewer.get("/audit", query_string=query)

    assert page.texts("tbody .clip") == ["token Équipe"]


def test_choosing_a_connection_says_that_it_hides_the_entries_about_users(viewer, entries):
    page = viewer.get("/audit?connection=Ishtaran&q=ana@example.com")

    assert page.texts("tbody tr") == []
    assert "about users" in page.texts("#only-connection")[0]
    everything = page.follow("Include all entries")
    assert (everything.texts("tbody .clip"), everything.texts("#only-connection")) == (["token Equipe"], [])
