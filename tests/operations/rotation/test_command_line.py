"""`hookwatch rotate`, which gives each secret to the user's command."""

import os
import signal
import subprocess

import pytest

from dashboard.audit.models import Entry
from dashboard.core.encryption import unseal
from dashboard.operations.rotation import periodic_tasks, secrets
from dashboard.operations.rotation.models import Cutover, CutoverEnding, CutoverStep
from dashboard.simulator import Fault
from tests.support.mirror import calls
from tests.support.traffic import traffic
from tests.support.waiting import wait_until

DAY = 24 * 3600
STORE = 'cat > "$WEBHOOK_ENDPOINT_ID"'
HANG = "sleep 600 & echo $! > pid.new; mv pid.new pid; wait"


@pytest.fixture
def rotate(hookwatch, shop):
    return lambda command=STORE, *more: hookwatch(
        "rotate", shop.id, "--exec", command, "--wait", "0", "--yes", *more
    )


def has_ended(pid_file):
    listed = subprocess.run(["ps", "-o", "stat=", "-p", pid_file.read_text().strip()], capture_output=True)
    return listed.stdout.strip()[:1] in (b"", b"Z")


def test_the_command_gets_the_bare_secret_and_hookwatch_keeps_no_copy(rotate, mirror, shop, tmp_path, viewer):
    old = shop.secret
    result = rotate()

    assert not result.failed, result.error
    assert (tmp_path / shop.id).read_text() == shop.secret != old
    [cutover] = mirror.all(Cutover)
    assert (cutover.secret, cutover.ending) == (None, CutoverEnding.UNVERIFIED)
    record = viewer.get(f"/rotations/{cutover.id}").text
    assert "The secret command stored it" in record
    assert "gone from every receiver" not in record


def test_a_secret_that_the_command_repeats_goes_nowhere(installation, mirror, shop):
    echoing = 's=$(cat); echo "got $s"; printf %.20s "$s" >&2; "$s"; exit 3'
    result = installation.run("rotate", shop.id, "--exec", echoing, "--yes")

    assert "exit status 3" in result.stderr
    stored = [str(each.detail) for each in mirror.all(Entry)] + [str(mirror.all(Cutover)[0].command_error)]
    assert shop.secret[:20] not in result.stdout + result.stderr + " ".join(stored)


def test_the_command_inherits_no_secret_and_a_url_stays_text(hookwatch, ish, tmp_path, monkeypatch):
    endpoint = ish.add_endpoint("https://shop.example.com/$(touch${IFS}pasted);'\"`id`")
    monkeypatch.setenv("PGPASSWORD", "the database's")
    monkeypatch.setenv("VAULT_ADDR", "the user's")

    hookwatch("rotate", endpoint.id, "--exec", "env > env; cat > /dev/null", "--wait", "0", "--yes")

    inherited = (tmp_path / "env").read_text()
    assert f"WEBHOOK_ENDPOINT_URL={endpoint.url}\n" in inherited
    assert "VAULT_ADDR=the user's" in inherited
    for private in ("HOOKWATCH_SECRET_KEY", "HOOKWATCH_DATA", "PGPASSWORD", ish.password, endpoint.secret):
        assert private not in inherited
    assert not (tmp_path / "pasted").exists()


def test_a_check_that_fails_for_any_endpoint_rotates_none(hookwatch, sim, ish, shop, mirror):
    last = ish.add_endpoint("https://z.example.com/hooks")
    result = hookwatch(
        "rotate", "--all", "--exec", STORE, "--check", f"test $WEBHOOK_ENDPOINT_ID != {last.id}", "--yes"
    )

    assert "The check command failed" in result.error
    assert calls(sim, "rotate-secret") == mirror.all(Cutover) == []


@pytest.mark.parametrize(
    ("command", "why"),
    [("cat; exit 2", "exit status 2"), ("no-such-program", "was not found"), ("true", "without reading")],
)
def test_after_a_failure_the_next_run_stores_the_same_secret(rotate, sim, shop, tmp_path, command, why):
    assert why in rotate(command).error

    assert not rotate().failed
    assert (tmp_path / shop.id).read_text() == shop.secret
    assert len(calls(sim, "rotate-secret")) == 1


def test_a_secret_that_no_command_stored_outlasts_the_weekend(rotate, sim, shop, tmp_path):
    rotate("exit 1")
    sim.advance(3 * DAY)
    secrets.wipe_expired()

    assert not rotate().failed
    assert (tmp_path / shop.id).read_text() == shop.secret
    assert len(calls(sim, "rotate-secret")) == 1


def test_it_is_kept_for_a_day_more_once_its_endpoint_is_inactive(rotate, sim, ish, shop, mirror):
    rotate("exit 1")
    sim.advance(3 * DAY)
    ish.deactivate(shop)
    mirror.sync()
    periodic_tasks.settle()

    def secret_after(seconds):
        sim.advance(seconds)
        secrets.wipe_expired()
        return mirror.all(Cutover)[0].secret

    assert unseal(secret_after(DAY - 60)) == shop.secret
    assert secret_after(120) is None


def test_a_failed_check_shows_its_errors_but_not_what_it_read(installation, shop):
    check = "echo the-current-secret; echo The vault is sealed. >&2; exit 2"
    result = installation.run("rotate", shop.id, "--exec", STORE, "--check", check, "--yes")

    assert "The vault is sealed." in result.stderr
    assert "the-current-secret" not in result.stdout + result.stderr


@pytest.mark.parametrize(("command", "warned"), [("cat > secret", True), (STORE, False)])
def test_one_place_for_several_secrets_is_warned_of(hookwatch, ish, shop, command, warned):
    ish.add_endpoint("https://z.example.com/hooks")

    assert ("one will replace another" in hookwatch("rotate", "--all", "--exec", command).out) is warned


def test_an_operator_can_ask_for_the_secret_that_a_command_dropped(rotate, mirror, shop, operator, viewer):
    rotate("exit 1")
    page = operator.get(f"/endpoints/{shop.id}").press("Rotate secret")
    assert shop.secret not in page.html
    assert "Show the secret" not in viewer.get(page.url).buttons

    page = page.press("Show the secret")

    assert page.texts(".handout code") == [shop.secret]
    assert [entry.actor for entry in mirror.audit("secret.view")] == ["operator@example.com"]
    page.press("I have stored it")
    assert mirror.all(Cutover)[0].step is CutoverStep.DEPLOY


def test_a_command_that_hangs_is_killed_with_its_children(rotate, mirror, shop, tmp_path):
    assert "did not finish" in rotate(HANG, "--timeout", "1").error

    wait_until(lambda: has_ended(tmp_path / "pid"))
    assert unseal(mirror.all(Cutover)[0].secret) == shop.secret


@pytest.mark.real_clock
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_ends_its_command_and_keeps_the_secret(
    installation, shop, operator, tmp_path, number
):
    process = installation.start("rotate", shop.id, "--exec", HANG, "--yes")
    wait_until((tmp_path / "pid").exists)

    os.kill(process.popen.pid, number)

    assert process.popen.wait(60)
    wait_until(lambda: has_ended(tmp_path / "pid"))
    assert shop.secret in operator.get("/rotations/1").press("Show the secret").text


@pytest.mark.real_clock
def test_ctrl_c_during_the_call_waits_for_its_reply(installation, sim, mirror, shop):
    held = sim.faults.add(Fault.HELD, path="rotate-secret")
    process = installation.start("rotate", shop.id, "--exec", HANG, "--yes")
    assert held.performed.wait(60)

    os.kill(process.popen.pid, signal.SIGINT)
    held.released.set()

    assert process.popen.wait(60)
    assert unseal(mirror.all(Cutover)[0].secret) == shop.secret


def test_a_lost_reply_is_rotated_again_only_when_asked(rotate, sim, shop, tmp_path):
    sim.faults.add(Fault.LOST, path="rotate-secret")

    assert "may be dead" in rotate().error
    assert "--again" in rotate().error
    assert len(calls(sim, "rotate-secret")) == 1
    assert not rotate(STORE, "--again").failed
    assert (tmp_path / shop.id).read_text() == shop.secret


def test_a_colleagues_rotation_is_left_alone(rotation, rotate, sim):
    assert "operator@example.com is rotating" in rotate().error
    assert len(calls(sim, "rotate-secret")) == 1


@pytest.mark.real_clock
def test_a_rotation_under_traffic_makes_no_dead_letter(hookwatch, sim, ish, shop, receiver, mirror, tmp_path):
    receiver.reload_from(tmp_path / shop.id)
    with traffic(ish):
        result = hookwatch("rotate", shop.id, "--exec", f"sleep 0.3; {STORE}", "--wait", "60", "--yes")
    sim.advance(6 * 3600)
    mirror.sync()

    assert "verified by delivery" in result.out
    assert mirror.all(Cutover)[0].ending is CutoverEnding.VERIFIED
    assert not all(each.accepted for each in receiver.received)
    assert len(receiver.processed) == len(ish.deliveries(shop))
    assert hookwatch("dead-letters", "--json").out == ""


@pytest.mark.real_clock
def test_all_stops_at_the_first_endpoint_that_does_not_verify(hookwatch, sim, ish, shop, mirror):
    later = ish.add_endpoint("https://z.example.com/hooks")
    with traffic(ish):
        result = hookwatch("rotate", "--all", "--exec", STORE, "--wait", "2", "--yes")

    assert "No delivery has verified" in result.error
    assert result.error.endswith(f"Not rotated: {later.id}")
    assert len(calls(sim, "rotate-secret")) == 1
    assert mirror.all(Cutover)[0].step is CutoverStep.DEPLOY


def test_all_leaves_out_capture_and_inactive_endpoints(hookwatch, sim, ish, shop, mirror):
    ish.deactivate(ish.add_endpoint("https://old.example.com/hooks"))
    own = ish.add_endpoint("https://hookwatch.example.com/hooks/abc")
    mirror.sync()
    mirror.endpoint(own).is_capture = True

    result = hookwatch("rotate", "--all", "--exec", STORE, "--wait", "0", "--yes")

    assert "Capture’s secret is left out" in result.out
    assert [shop.id in call.path for call in calls(sim, "rotate-secret")] == [True]
    assert "Hookwatch’s own" in hookwatch("rotate", own.id, "--exec", STORE, "--yes").error


def test_without_evidence_several_endpoints_need_wait_0(hookwatch, sim, monkeypatch, tmp_path):
    monkeypatch.setenv("ARI_BASE_URL", sim.url)
    monkeypatch.setenv("ARI_SUBSCRIPTION_KEY", sim.ari.subscription_key)
    hooks = [sim.ari.add_webhook(f"https://{name}.example.com/", ["transfer.failed"]) for name in "ab"]
    everything = ("rotate", "--all", "--exec", STORE, "--yes")

    assert "--all needs --connection" in hookwatch(*everything).error
    assert "add --wait 0" in hookwatch(*everything, "--connection", "ARi").error
    assert calls(sim, "rotate-secret") == []
    assert "gives no evidence" in hookwatch("rotate", hooks[0].id, "--exec", STORE, "--yes").out
    assert not hookwatch(*everything, "--connection", "ARi", "--wait", "0").failed
    assert [(tmp_path / each.id).read_text() for each in hooks] == [each.secret for each in hooks]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["--all", "--yes"], "Give --exec"),
        (["--all", "--exec", " ", "--yes"], "--exec is empty"),
        (["--all", "--exec", STORE], "Add --yes"),
        (["--exec", STORE, "--yes"], "or --all"),
        (["nonsense", "--exec", STORE, "--yes"], "There is no endpoint"),
    ],
)
def test_an_unclear_request_rotates_nothing(hookwatch, sim, shop, arguments, why):
    assert why in hookwatch("rotate", *arguments).error
    assert calls(sim, "rotate-secret") == []
