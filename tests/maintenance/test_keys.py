import pytest
from pydantic import SecretStr

from dashboard.core.encryption import unseal
from dashboard.mirror.sync.actions import sync_everything
from dashboard.monitoring.alerts import channels
from dashboard.monitoring.alerts.channel_models import Channel
from dashboard.operations.rotation import secrets
from dashboard.operations.rotation.models import Cutover
from tests.support.mirror import ACTOR

pytestmark = pytest.mark.engines("sqlite")

NEW_KEY = "another key, long enough"
CHANNEL = "json://127.0.0.1:1/alerts"


def assert_secrets_are_readable(app, mirror, shop):
    with app.app_context():
        assert secrets.reveal(mirror.all(Cutover)[0], ACTOR) == shop.secret
        assert [done.error for done in sync_everything(mirror.connection)] == [None, None]


def test_a_missing_key_is_not_replaced_in_silence(hookwatch, settings):
    (key := settings.data_dir / "secret.key").unlink()

    error = hookwatch("sync").error

    assert f"The key {key} is missing" in error
    assert "hookwatch key reset" in error
    assert not key.exists()


@pytest.mark.engines("sqlite", "postgresql")
def test_a_wrong_key_is_refused_before_anything_is_written_with_it(hookwatch, mirror, monkeypatch):
    sealed = mirror.connection.password
    monkeypatch.setenv("HOOKWATCH_SECRET_KEY", NEW_KEY)

    assert "HOOKWATCH_SECRET_KEY is not the key of this database" in hookwatch("sync").error
    assert mirror.connection.password == sealed


def test_the_generated_key_is_changed_and_the_old_one_kept(
    hookwatch, stop, start_app, settings, mirror, shop, rotation
):
    channels.add(channels.ChannelDetails(CHANNEL), ACTOR)
    old = (settings.data_dir / "secret.key").read_text()
    assert "Stop every server" in hookwatch("key", "change").error
    stop()

    assert not hookwatch("key", "change").failed

    [kept] = settings.data_dir.glob("secret.key.replaced-*")
    assert kept.read_text() == old != (settings.data_dir / "secret.key").read_text()
    assert_secrets_are_readable(again := start_app(settings), mirror, shop)
    with again.app_context():
        assert unseal(mirror.all(Channel)[0].url) == CHANNEL


def test_a_change_that_was_cut_short_is_finished_at_the_next_start(
    hookwatch, stop, start_app, settings, mirror, shop, rotation
):
    stop()
    hookwatch("key", "change")
    [kept] = settings.data_dir.glob("secret.key.replaced-*")
    (settings.data_dir / "secret.key").rename(settings.data_dir / "secret.key.next")
    kept.rename(settings.data_dir / "secret.key")

    assert_secrets_are_readable(start_app(settings), mirror, shop)
    assert not (settings.data_dir / "secret.key.next").exists()


@pytest.mark.engines("sqlite", "postgresql")
def test_the_key_is_changed_to_one_that_is_given(
    hookwatch, stop, start_app, settings, mirror, shop, rotation
):
    stop()
    assert "at least 16 characters" in hookwatch("key", "change", "--key-stdin", stdin="short\n").error

    assert not hookwatch("key", "change", "--key-stdin", stdin=f"{NEW_KEY}\r\n").failed

    assert "not the key of this database" in hookwatch("sync").error
    renewed = settings.model_copy(update={"secret_key": SecretStr(NEW_KEY)})
    assert_secrets_are_readable(start_app(renewed), mirror, shop)


def test_with_the_key_lost_the_history_stays_and_what_is_broken_shows(
    hookwatch, stop, settings, mirror, ish, shop, rotation
):
    dead = ish.add_delivery(shop)
    mirror.sync()
    channel = channels.add(channels.ChannelDetails(CHANNEL), ACTOR)
    stop()
    assert "The key is the right one" in hookwatch("key", "reset", "--yes").error
    (settings.data_dir / "secret.key").unlink()
    assert "Add --yes" in hookwatch("key", "reset").error

    assert not hookwatch("key", "reset", "--yes").failed

    assert "The password was lost" in str(mirror.connection.refusal)
    assert channel.error.code == "channel.url_lost"
    assert (rotation.step, mirror.chain(dead).state) == ("in_doubt", "open")
    assert not hookwatch("sync").failed, "the settings give the password again"
