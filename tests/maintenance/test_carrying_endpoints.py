"""A restore keeps what is known about endpoints and their secrets, whatever ids their rows have."""

from decimal import Decimal

import pytest

from dashboard.core.database import db
from dashboard.core.encryption import unseal
from dashboard.core.transactions import transaction
from dashboard.ledger.models import Kind, Operation
from dashboard.mirror.connections.models import Connection
from dashboard.mirror.endpoints import details
from dashboard.mirror.events.models import Capture, CapturePhase
from dashboard.monitoring.alerts import channels, connection_thresholds, evaluation
from dashboard.monitoring.alerts.channel_models import Channel, endpoint_key
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.health import actions as health
from dashboard.monitoring.health.kinds import FindingKind
from dashboard.monitoring.reports import targets
from dashboard.operations.capture import actions as captures
from dashboard.operations.endpoints import registering, switching
from dashboard.operations.recovery import dismissing
from dashboard.operations.rotation import closing, secrets
from dashboard.operations.rotation.models import Cutover, CutoverEnding, CutoverStep
from tests.support.listeners import Listener
from tests.support.mirror import ACTOR

pytestmark = pytest.mark.engines("sqlite")

CARRIED = "were carried over"
OTHER = "https://other.example.com/hooks"


@pytest.fixture
def alerts(mirror, sim, ish, shop):
    """Syncs, and gives the rules of the open alerts. All is well at first."""

    def after_a_pass():
        sim.advance(5)
        mirror.sync()
        db.session.commit()
        evaluation.evaluate()
        return [each.rule for each in mirror.all(Alert, resolved_at=None)]

    ish.emit()
    assert after_a_pass() == []
    return after_a_pass


@pytest.fixture
def restore(hookwatch, go_back):
    def restore_and_sync(*options):
        assert (CARRIED in go_back(*options).out) is not bool(options)
        hookwatch("sync")

    return restore_and_sync


@pytest.mark.parametrize("options", [(), ("--no-carry-over",)], ids=["carried", "not carried"])
def test_an_endpoint_registered_outside_is_reported_again(alerts, hookwatch, restore, mirror, ish, options):
    hookwatch("backup", "backup.db")
    ish.add_endpoint(OTHER)
    assert alerts() == ["registered"]

    restore(*options)

    assert (alerts(), mirror.situation().all_clear) == (["registered"], False)
    assert len(mirror.audit("endpoint.register")) == 1


def test_so_is_one_that_no_pass_saw_before_the_restore(alerts, hookwatch, restore, ish):
    hookwatch("backup", "backup.db")
    ish.add_endpoint(OTHER)
    restore()
    assert alerts() == ["registered"]


def test_a_new_endpoint_that_was_deactivated_outside_is_reported_again(
    alerts, hookwatch, restore, mirror, ish
):
    hookwatch("backup", "backup.db")
    cutover = registering.register(mirror.connection, OTHER, "a" * 32, ACTOR)
    secrets.reveal(cutover, ACTOR)
    secrets.confirm_stored(cutover, ACTOR)
    closing.close(cutover, ACTOR, old_secret_gone=True, without_evidence=True, seen_in_logs=False)
    ish.deactivate(ish.endpoint(cutover.endpoint.provider_id))
    assert alerts() == ["deactivated"]

    restore()

    assert (alerts(), mirror.situation().all_clear) == (["deactivated"], False)


def test_a_confirmation_and_our_own_deactivation_last(alerts, hookwatch, restore, mirror, ish):
    other = ish.add_endpoint(OTHER)
    assert alerts() == ["registered"]
    hookwatch("backup", "backup.db")

    health.confirm_change(mirror.connection, FindingKind.REGISTERED, other.id, ACTOR)
    restore()
    assert alerts() == []

    switching.deactivate(mirror.endpoint(other), "other.example.com", ACTOR)
    restore()
    assert alerts() == []


def test_a_checklist_stays_with_its_endpoint_when_their_ids_differ(hookwatch, restore, mirror, ish, shop):
    mirror.sync()
    first, second = ish.add_endpoint(OTHER), ish.add_endpoint("https://second.example.com/hooks")
    dead = ish.add_delivery(second)
    mirror.sync()
    dismissing.dismiss(mirror.chain(dead), "Booked by hand", ACTOR)
    hookwatch("backup", "backup.db")
    with transaction():  # As if this database had met the two in the other order.
        ours, theirs = mirror.endpoint(first), mirror.endpoint(second)
        ours.provider_id = "neither"
        db.session.flush()
        theirs.provider_id, theirs.url = first.id, first.url
        db.session.flush()
        ours.provider_id, ours.url = second.id, second.url
    mirror.rotate(second)

    restore()

    [cutover] = mirror.all(Cutover)
    assert (cutover.endpoint.provider_id, secrets.reveal(cutover, ACTOR)) == (second.id, second.secret)


def test_a_rotation_does_not_take_the_place_of_a_redelivery_with_its_id(
    hookwatch, restore, stop, mirror, ish, shop
):
    dead = ish.add_delivery(shop)
    mirror.sync()
    hookwatch("backup", "backup.db")
    mirror.click_redeliver(dead)  # It is still pending, so the first restore leaves its id free.
    hookwatch("backup", "later.db")
    restore()
    mirror.rotate(shop)
    stop()

    assert CARRIED in hookwatch("restore", "later.db").out
    hookwatch("sync")

    assert sorted(each.kind for each in mirror.all(Operation)) == [Kind.REDELIVER, Kind.ROTATE]
    assert secrets.reveal(mirror.all(Cutover)[0], ACTOR) == shop.secret


@pytest.mark.parametrize(
    ("model", "column"), [(Connection, "account"), (Cutover, "started_by"), (Operation, "target")]
)
def test_nothing_is_carried_over_where_one_id_means_two_things(
    hookwatch, go_back, mirror, admin, rotation, model, column
):
    hookwatch("backup", "backup.db")
    with transaction():
        db.session.execute(model.__table__.update().values({column: "another"}))

    assert "hookwatch user review" in go_back().out


@pytest.fixture
def lose_and_find_key(hookwatch, go_back, stop, start_app, settings):
    """Backs up, resets the key, and restores with the old one. Gives the context of the restored app."""

    def run(meanwhile=lambda: None):
        hookwatch("backup", "backup.db")
        meanwhile()
        stop()
        (settings.data_dir / "secret.key").rename("found.key")
        assert not hookwatch("key", "reset", "--yes").failed
        assert CARRIED in go_back("--key-file", "found.key").out
        return start_app(settings).app_context()

    return run


def test_an_unstored_secret_returns_with_the_key(lose_and_find_key, rotation, shop):
    with lose_and_find_key():
        cutover = db.session.get(Cutover, 1)
        assert (cutover.step, cutover.call.error) == (CutoverStep.STORE, None)
        assert unseal(cutover.secret) == shop.secret


def test_captures_secret_returns_with_the_key(lose_and_find_key, mirror, monkeypatch, shop):
    monkeypatch.setattr(captures, "address", lambda: "https://hookwatch.example.com")
    mirror.sync()
    secret = unseal(captures.turn_on(mirror.connection, [], ACTOR).secret)

    with lose_and_find_key():
        capture = db.session.get(Capture, 1)
        assert (capture.phase, unseal(capture.secret)) == (CapturePhase.ON, secret)


@pytest.mark.parametrize("rotated_again", [False, True], ids=["stored", "replaced"])
def test_a_secret_that_was_stored_or_replaced_does_not(
    lose_and_find_key, mirror, rotation, shop, rotated_again
):
    def meanwhile():
        if not rotated_again:
            secrets.reveal(rotation, ACTOR)
            secrets.confirm_stored(rotation, ACTOR)
            return
        with transaction():
            rotation.end(ACTOR, CutoverEnding.ABANDONED)
        mirror.rotate(shop)

    with lose_and_find_key(meanwhile):
        assert db.session.get(Cutover, 1).secret is None


def test_nor_does_one_that_an_earlier_restore_put_in_doubt(hookwatch, go_back, mirror, rotation):
    hookwatch("backup", "backup.db")
    go_back("--no-carry-over")
    hookwatch("sync")

    assert not go_back().failed

    [cutover] = mirror.all(Cutover)
    assert (cutover.step, cutover.secret) == (CutoverStep.IN_DOUBT, None)


def test_names_limits_and_targets_set_since_the_backup_are_kept(alerts, hookwatch, restore, mirror, ish):
    hookwatch("backup", "backup.db")
    other = ish.add_endpoint(OTHER)
    alerts()
    details.save(mirror.endpoint(other), details.EndpointDetails("Other"), ACTOR)
    with Listener() as listener:
        keys = (endpoint_key(mirror.endpoint(other)),)
        channels.add(channels.ChannelDetails(listener.url, endpoint_keys=keys), ACTOR)
    connection_thresholds.save(mirror.connection, {"failing.events": 7}, ACTOR)
    targets.save(mirror.connection, {"lost": Decimal(3)}, ACTOR)

    restore()

    [chosen] = channels.endpoints_of(mirror.all(Channel)).values()
    assert [each.label for each in chosen] == ["Other"]
    assert connection_thresholds.fields(mirror.connection)["failing.events"] == 7
    assert targets.limits_of(mirror.connection) == {"lost": 3}
