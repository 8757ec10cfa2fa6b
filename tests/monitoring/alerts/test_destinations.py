"""A URL with several destinations: each one that can be reached gets each notice once."""

import pytest

from dashboard.monitoring.alerts import channels, queries
from tests.support.listeners import Listener, Mailbox
from tests.support.pagers import KEY, StandIn

ANA, BOB, LEFT = "ana@example.com", "bob@example.com", "left@example.com"


@pytest.fixture
def mailbox():
    with Mailbox() as mailbox:
        mailbox.refuses[LEFT] = "550 no such user"
        yield mailbox


def add_mail(mailbox, destinations):
    url = f"{mailbox.url.partition('&to=')[0]}&{destinations}"
    return channels.add(channels.ChannelDetails(url, "Mail"), "test")


def tones(titles):
    return [title.partition(":")[0] for title in titles]


def outage_and_recovery(watcher, receiver):
    watcher.outage(receiver)
    watcher.after(5, 61)
    watcher.recovery(receiver)
    watcher.after(300, 61, 1000)


@pytest.mark.parametrize(
    "destinations", [f"to={LEFT},{ANA},{BOB}", f"to={ANA},{BOB}&cc={LEFT}", f"to={LEFT},{ANA}&bcc={BOB}"]
)
def test_a_bad_address_is_shown_and_costs_the_others_nothing(watcher, receiver, mailbox, admin, destinations):
    channel = add_mail(mailbox, destinations)
    outage_and_recovery(watcher, receiver)
    assert {address: tones(subjects) for address, subjects in mailbox.subjects.items()} == {
        ANA: ["Critical", "Resolved"],
        BOB: ["Critical", "Resolved"],
    }
    assert (channel.state, channel.error.params) == ("partly_working", {"names": [LEFT]})
    [row] = admin.get("/alerts/channels").texts(f"#channel-{channel.id}")
    assert LEFT in row
    assert ANA not in row
    assert sorted(admin.get("/alerts/1").texts("#notices .badge")) == ["Partly sent"] * 2 + ["Sent"] * 2


def test_a_bad_address_is_given_up_and_brings_the_others_no_tests(watcher, receiver, mailbox):
    channel = add_mail(mailbox, f"to={ANA},{LEFT}")
    outage_and_recovery(watcher, receiver)
    watcher.after(86_400, 1000, 1000)
    assert (queries.waiting().total(), len(mailbox.messages), channel.state) == (0, 2, "partly_working")


def test_an_address_that_is_refused_for_a_while_gets_the_whole_notice_later(watcher, receiver, mailbox):
    mailbox.refuses[BOB] = "451 try again later"
    channel = add_mail(mailbox, f"to={ANA},{BOB}")
    watcher.outage(receiver)
    mailbox.refuses.clear()
    watcher.after(5, 61)
    first, second = mailbox.messages
    assert (first["To"], second["To"], second.get_content()) == (ANA, BOB, first.get_content())
    assert channel.state == "working"


def test_a_test_names_the_bad_address_and_a_new_url_clears_it(watcher, mailbox, admin):
    channel = add_mail(mailbox, f"to={ANA},{LEFT}")
    page = admin.post(f"/alerts/channels/{channel.id}/test")
    assert LEFT in page.text
    watcher.after(61, 1000)
    assert len(mailbox.messages) == 1
    channels.update(channel, channels.ChannelDetails(mailbox.url), "test")
    assert channel.error is None


@pytest.mark.parametrize(
    ("name", "url", "bad", "good"),
    [
        ("Slack", "slack://T1/B1/abc/%23gone/%23ops", "#gone", "#ops"),
        ("Telegram", f"tgram://123456789:{KEY}/11/22", "11", "22"),
    ],
)
def test_a_bad_chat_is_shown_and_costs_the_other_nothing(
    watcher, receiver, monkeypatch, name, url, bad, good
):
    with StandIn(name, monkeypatch) as chat:
        chat.unknown_destinations.add(bad)
        channel = channels.add(channels.ChannelDetails(url), "test")
        outage_and_recovery(watcher, receiver)
    assert [(event.destination, "Resolved" in event.text) for event in chat.events] == [
        (good, False),
        (good, True),
    ]
    assert channel.error.params == {"names": [bad]}


def test_a_destination_that_may_be_a_secret_is_neither_shown_nor_stored(watcher, receiver, settings):
    with Listener() as server:
        server.refuses = lambda notice: notice["topic"] == "secret-topic-gone"
        url = f"ntfy://{server.host}/secret-topic-here/secret-topic-gone?mode=private"
        channel = channels.add(channels.ChannelDetails(url), "test")
        watcher.outage(receiver)
        watcher.after(5, 61)
    assert (len(server.notices), channel.error.params) == (1, {"names": ["…gone"]})
    assert all(b"secret-topic" not in file.read_bytes() for file in settings.data_dir.iterdir())
