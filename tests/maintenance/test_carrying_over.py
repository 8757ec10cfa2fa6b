"""A restore does not undo what people have decided since the backup."""

from dataclasses import replace

import pytest

from dashboard.accounts import actions, queries, tokens
from dashboard.accounts.models import Role
from dashboard.accounts.sessions import Device
from dashboard.core.database import db
from dashboard.core.encryption import unseal
from dashboard.core.errors import UserError
from dashboard.ledger.models import Operation
from dashboard.maintenance import storage
from dashboard.mirror.connections import actions as connections
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.mirror.connections.models import Connection
from dashboard.monitoring.alerts import channels
from dashboard.monitoring.alerts import queries as alerts
from dashboard.operations.connecting import connect
from dashboard.operations.endpoints import registering
from dashboard.operations.recovery import dismissing
from dashboard.operations.rotation import rotating, secrets
from dashboard.operations.rotation.models import Cutover
from dashboard.simulator import Fault
from tests.support.mirror import ACTOR, calls
from tests.support.recount import assert_counts_equal_a_recount
from tests.support.visitor import PASSWORD, Script, Visitor

pytestmark = pytest.mark.engines("sqlite")

LEAVER = "operator@example.com"


@pytest.fixture
def gets_in(app):
    return lambda email, password=PASSWORD: Visitor(app).sign_in(email, password).url == "/"


@pytest.fixture
def people(app, admin, operator):
    """Two users, and the scripts that two tokens belong to."""
    return Script(app, "viewer"), Script(app, "operator")


def answer(script):
    return script.get("/api/v1/endpoints").status_code


def test_users_and_tokens_stay_as_they_were_before_the_restore(
    app, hookwatch, go_back, mirror, people, gets_in
):
    kept, revoked = people
    actions.add_user("ana@example.com", Role.ADMIN, PASSWORD, "test")
    hookwatch("backup", "backup.db")
    tokens.revoke("operator script", "test")
    actions.remove_user(queries.user_by_email(LEAVER).id, "test")
    ana = queries.user_by_email("ana@example.com")
    actions.change_role(ana.id, Role.VIEWER, "test")
    actions.change_password(ana, PASSWORD, "a password of today", Device("127.0.0.1"))
    newer = Script(app, "admin")

    printed = go_back().out

    assert "were carried over" in printed
    assert "review" not in printed
    assert [answer(each) for each in (kept, revoked, newer)] == [200, 401, 200]
    assert [gets_in(each) for each in ("admin@example.com", LEAVER, "ana@example.com")] == [
        True,
        False,
        False,
    ]
    assert gets_in("ana@example.com", "a password of today")
    assert queries.user_by_email("ana@example.com").role is Role.VIEWER
    assert [entry.target for entry in mirror.audit("user.remove")] == [LEAVER]


def test_they_stay_so_through_a_second_restore(hookwatch, go_back, stop, people, gets_in):
    hookwatch("backup", "backup.db")
    actions.add_user("ana@example.com", Role.ADMIN, PASSWORD, "test")
    hookwatch("backup", "later.db")
    actions.remove_user(queries.user_by_email(LEAVER).id, "test")
    go_back()
    stop()

    assert "were carried over" in hookwatch("restore", "later.db").out

    assert (gets_in("ana@example.com"), gets_in(LEAVER)) == (True, False)


def test_connections_stay_watch_only_archived_or_added(hookwatch, go_back, mirror, sim):
    ari = ConnectionDetails("ari", "ARi", sim.url, password=sim.ari.subscription_key)
    archived = connect(ari, "test")
    hookwatch("backup", "backup.db")
    connections.archive(archived, "test")
    archived.name, mirror.connection.watch_only = "Old", True
    db.session.commit()
    connect(replace(ari, base_url=sim.url.replace("127.0.0.1", "localhost")), "test")

    go_back()

    assert not hookwatch("sync").failed
    reasons = {each.name: each.why_read_only for each in mirror.all(Connection)}
    assert reasons == {"Ishtaran": "Ishtaran is watch-only.", "Old": "Old is archived.", "ARi": None}


def test_notices_go_to_the_channels_of_today(hookwatch, go_back):
    old = channels.add(channels.ChannelDetails("json://127.0.0.1:1/old", "On call"), "test")
    hookwatch("backup", "backup.db")
    channels.remove(old, "test")
    channels.add(channels.ChannelDetails("json://127.0.0.1:1/new", "On call"), "test")

    go_back()

    assert [(each.name, unseal(each.url)) for each in alerts.channels()] == [
        ("On call", "json://127.0.0.1:1/new")
    ]


def test_a_secret_that_was_lost_with_the_key_comes_from_the_backup(
    hookwatch, go_back, stop, start_app, settings
):
    channels.add(channels.ChannelDetails("json://127.0.0.1:1/kept", "On call"), "test")
    hookwatch("backup", "backup.db")
    stop()
    (settings.data_dir / "secret.key").rename("found.key")
    hookwatch("key", "reset", "--yes")

    assert "were carried over" in go_back("--key-file", "found.key").out

    with start_app(settings).app_context():
        assert [unseal(each.url) for each in alerts.channels()] == ["json://127.0.0.1:1/kept"]


def test_dismissals_and_their_undoing_last(hookwatch, go_back, mirror, ish, shop):
    dismissed, undone, untouched = (ish.add_delivery(shop) for _ in range(3))
    mirror.sync()
    dismissing.dismiss(mirror.chain(undone), "A mistake", ACTOR)
    hookwatch("backup", "backup.db")
    later = ish.add_delivery(ish.add_endpoint("https://later.example.com/hooks"))
    mirror.sync()
    for dead in (dismissed, later):
        dismissing.dismiss(mirror.chain(dead), "Booked by hand", ACTOR)
    dismissing.undo(mirror.chain(undone), ACTOR)

    go_back()
    mirror.sync()

    states = [mirror.chain(each).state for each in (dismissed, later, undone, untouched)]
    assert states == ["dismissed", "dismissed", "open", "open"]
    assert mirror.chain(later).dismissal.reason == "Booked by hand"
    assert_counts_equal_a_recount(mirror)


def test_redeliveries_since_are_remembered_though_the_providers_list_hides_them(
    hookwatch, go_back, mirror, sim, ish, shop
):
    sent, unconfirmed, by_a_script = (ish.add_delivery(shop) for _ in range(3))
    mirror.sync()
    hookwatch("backup", "backup.db")
    sim.faults.add(Fault.DROPPED)
    for dead in (unconfirmed, sent):
        last_job = mirror.click_redeliver(dead).id
        mirror.run_jobs()
    ish.redeliver(by_a_script.id)
    sim.settle()
    mirror.sync()

    go_back()
    ish.cap_list(3, keep="oldest")
    mirror.sync()

    states = [mirror.chain(each).state for each in (sent, unconfirmed, by_a_script)]
    assert states == ["recovered", "unconfirmed", "recovered"]
    for dead in (sent, unconfirmed, by_a_script):
        with pytest.raises(UserError):
            mirror.click_redeliver(dead)
    assert len(calls(sim, "/redeliver")) == len(mirror.all(Operation)) == 2
    assert mirror.preview().id > last_job
    assert_counts_equal_a_recount(mirror)


def lose_the_disk(database, _hookwatch):
    database.unlink()


def start_afresh(database, hookwatch):
    database.unlink()
    hookwatch("token", "create", "new", "--role", "admin")


def damage_it(database, _hookwatch):
    content = database.read_bytes()
    database.write_bytes(content[: len(content) // 2])


@pytest.mark.parametrize("mishap", [lose_the_disk, start_afresh, damage_it])
def test_with_nothing_to_carry_over_nobody_gets_in_before_a_review(
    app, hookwatch, stop, settings, people, gets_in, mishap
):
    hookwatch("backup", "backup.db")
    stop()
    mishap(settings.data_dir / "hookwatch.db", hookwatch)

    assert "until you run `hookwatch user review`" in hookwatch("restore", "backup.db").out

    assert "hookwatch user review" in Visitor(app).sign_in("admin@example.com").refusal
    assert [answer(each) for each in people] == [403, 403]


def test_a_second_restore_does_not_stand_in_for_the_review(hookwatch, go_back, people, gets_in):
    hookwatch("backup", "backup.db")
    go_back("--no-carry-over")

    assert "hookwatch user review" in go_back().out
    assert not gets_in(LEAVER)


@pytest.mark.engines("sqlite", "postgresql")
def test_a_review_lets_in_only_those_that_it_keeps(app, hookwatch, stop, mirror, people, gets_in):
    stop()
    hookwatch("restored")
    assert answer(Script(app, "admin")) == 200

    looking = hookwatch("user", "review")
    assert (looking.failed, LEAVER in looking.out, "viewer script" in looking.out) == (True, True, True)
    assert "no user or token named" in hookwatch("user", "review", "--remove", "operater", "--yes").error
    assert not gets_in("admin@example.com")

    done = hookwatch("user", "review", "--remove", LEAVER.upper(), "--remove", "operator script", "--yes")

    assert "Kept 2 and removed 2." in done.out
    assert [answer(each) for each in people] == [200, 401]
    assert (gets_in("admin@example.com"), gets_in(LEAVER)) == (True, False)
    assert [entry.target for entry in mirror.audit("user.keep")] == ["admin@example.com"]


def test_at_a_terminal_a_review_asks_about_each(hookwatch, stop, people, gets_in):
    stop()
    hookwatch("restored")

    assert "Kept 2 and removed 2." in hookwatch("user", "review", stdin="y\nn\nn\ny\n", terminal=True).out

    assert [answer(each) for each in people] == [200, 401]
    assert (gets_in("admin@example.com"), gets_in(LEAVER)) == (True, False)


@pytest.mark.parametrize("begun_before", [False, True], ids=["new checklist", "open at the backup"])
def test_a_secret_rotated_since_the_backup_is_not_lost(mirror, hookwatch, go_back, shop, begun_before):
    mirror.sync()
    if begun_before:
        rotating.begin(mirror.endpoint(shop), ACTOR)
    hookwatch("backup", "backup.db")
    mirror.rotate(shop)

    go_back()
    hookwatch("sync")

    [cutover] = mirror.all(Cutover)
    assert secrets.reveal(cutover, ACTOR) == shop.secret


def test_an_endpoint_registered_since_the_backup_keeps_its_secret(mirror, hookwatch, go_back, ish):
    mirror.sync()
    hookwatch("backup", "backup.db")
    registering.register(mirror.connection, "https://new.example.com/hooks", "a" * 32, ACTOR)

    go_back()
    hookwatch("sync")

    [cutover], [remote] = mirror.all(Cutover), ish.endpoints()
    assert (cutover.endpoint.provider_id, secrets.reveal(cutover, ACTOR)) == (remote.id, remote.secret)


def test_restoring_without_the_key_keeps_the_secrets_entered_since(
    hookwatch, go_back, stop, start_app, settings
):
    hookwatch("backup", "backup.db")
    stop()
    (settings.data_dir / "secret.key").unlink()
    hookwatch("key", "reset", "--yes")
    with (app := start_app(settings)).app_context():
        channels.add(channels.ChannelDetails("json://127.0.0.1:1/today", "On call"), "test")
    storage.close(app)

    go_back("--without-key")

    with start_app(settings).app_context():
        assert [unseal(each.url) for each in alerts.channels()] == ["json://127.0.0.1:1/today"]
