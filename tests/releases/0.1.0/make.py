"""Has release 0.1.0 write the files in this folder. It runs on that release's code, and on no other:

    mkdir release && git archive bd889f4 | tar -x -C release
    cd release && PYTHONPATH=. uv run python ../tests/releases/0.1.0/make.py

The files are a record of what that release stored, so they are never made again to suit a test.
"""

import gzip
import json
import re
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from argon2 import PasswordHasher
from dashboard.alerts import actions as alerts
from dashboard.alerts import channels, evaluation, heartbeat, outbox, policy
from dashboard.alerts.models import Alert
from dashboard.alerts.rules import Rule, Severity
from dashboard.capture import actions as captures
from dashboard.capture import confirming
from dashboard.connections import actions as connecting
from dashboard.connections.form import Details
from dashboard.lifecycle import registering, rotating, secrets, switching
from dashboard.redelivery import actions as jobs
from dashboard.redelivery import choosing, dismissing
from dashboard.redelivery.models import Purpose
from werkzeug.serving import make_server

from dashboard import storage
from dashboard.accounts import actions as users
from dashboard.accounts import links, passwords, sessions, tokens
from dashboard.accounts.models import Role
from dashboard.app import create_app
from dashboard.core import clock
from dashboard.core.database import db
from dashboard.core.encryption import Sealed, unseal
from dashboard.maintenance import backups
from dashboard.settings import Settings
from dashboard.simulator import Fault, SimClock, Simulator
from tests.support.listeners import Listener
from tests.support.mirror import ACTOR, Mirror
from tests.support.postgres import Postgres, program
from tests.support.visitor import PASSWORD, Visitor

HERE = Path(__file__).parent
KEY = "the key of a frozen release, for the tests alone"
ADMIN = "admin@example.com"


class Story:
    """A few hours of use, which leave something in every table."""

    def __init__(self, app, sim, listener):
        self.app, self.sim, self.ish, self.listener = app, sim, sim.ishtaran, listener
        self.mirror = Mirror(app)
        self.receiver = sim.add_receiver("shop", wire=False)
        self.shop = self.ish.add_endpoint("https://shop.example.com/hooks", self.receiver)

    def tell(self):
        known = self.add_people()
        self.connect()
        self.set_up_alerts()
        self.work_on_dead_letters()
        self.rotate_secrets()
        self.capture_a_suspension()
        self.end_in_an_outage()
        return known

    def catch_up(self, seconds=10):
        self.sim.advance(seconds)
        self.mirror.sync()
        captures.settle()
        confirming.confirm_all()
        evaluation.evaluate()
        for thread in outbox.send_due():
            thread.join()

    def add_people(self):
        admin = users.add_user(ADMIN, Role.ADMIN, PASSWORD, "command line")
        users.add_user(ACTOR, Role.OPERATOR, PASSWORD, ADMIN)
        link = links.invite("équipe@example.com", Role.VIEWER, ADMIN)
        users.remove_user(users.add_user("left@example.com", Role.OPERATOR, PASSWORD, ADMIN), ADMIN)
        Visitor(self.app).sign_in(ACTOR, "not the password")
        token = tokens.create("Prometheus", Role.VIEWER, ADMIN)
        tokens.create("Old script", Role.OPERATOR, ADMIN)
        tokens.revoke("Old script", ADMIN)
        return {"link": link, "token": token, "session": sessions.start(admin, "192.0.2.7")}

    def connect(self):
        url, ish = self.sim.url, self.ish
        member = {"account": ish.organization_id, "username": ish.email, "password": ish.password}
        self.ishtaran = connecting.connect(Details("ishtaran", "Ishtaran", url, **member), ADMIN)
        key = self.sim.ari.subscription_key
        self.ari = connecting.connect(Details("ari", "Conexão ARi", url, password=key), ADMIN)
        elsewhere = url.replace("127.0.0.1", "localhost")
        old = connecting.connect(Details("ishtaran", "Old", elsewhere, **member, watch_only=True), ADMIN)
        ish.add_delivery(self.shop, "deposit.confirmed", status=2)
        self.mirror.sync()
        connecting.archive(old, ADMIN)
        self.shop = ish.add_endpoint("https://ledger.example.com/hooks?team=1", self.receiver)
        self.mirror.sync()

    def set_up_alerts(self):
        channels.add(channels.Details(self.listener.url, "On call"), ADMIN, site="https://old.example.com")
        channels.add(channels.Details(f"{self.listener.url}/2", "On call", "Ishtaran", "critical"), ADMIN)
        heartbeat.set_url(f"http://{self.listener.host}/ping", ADMIN)
        rule = next(each for each in Rule if each.spec.thresholds)
        thresholds = {name: value + 1 for name, value in policy.current()[rule].thresholds.items()}
        policy.save({rule: policy.Setting(True, Severity.CRITICAL, thresholds)}, ADMIN)

    def work_on_dead_letters(self):
        mirror, ish, shop = self.mirror, self.ish, self.shop
        recovered, unconfirmed, dismissed = (ish.add_delivery(shop) for _ in range(3))
        ish.add_delivery(shop, redelivered_from=ish.add_delivery(shop), last_error="Falha: ação\t\\N <b>")
        ish.add_delivery(shop, status=99)
        for event_type in ("withdrawal.failed", "deposit.confirmed", "payment_intent.expired"):
            batch = [ish.add_delivery(shop, event_type) for _ in range(2)]
        self.catch_up()
        mirror.click_redeliver(recovered)
        mirror.run_jobs()
        self.sim.faults.add(Fault.DROPPED)
        mirror.click_redeliver(unconfirmed)
        mirror.run_jobs()
        dismissing.dismiss(mirror.chain(dismissed), "Booked by hand: “nº 7”", ACTOR)
        for event_type in ("withdrawal.failed", "deposit.confirmed"):
            dismissing.dismiss_all(
                job := mirror.preview(Purpose.DISMISS, eventType=event_type), "Test", ACTOR
            )
        dismissing.undo_all(job, ACTOR)
        paused = choosing.by_ids([each.id for each in batch] + [recovered.id], None, Purpose.REDELIVER, ACTOR)
        jobs.start(paused, ACTOR)
        jobs.pause(paused, ACTOR)
        mirror.preview(eventType="deposit.confirmed")

    def rotate_secrets(self):
        mirror = self.mirror
        rotating.abandon(rotating.begin(mirror.endpoint(self.shop), ACTOR), ACTOR)
        verified = mirror.rotate(self.shop)
        self.receiver.secret = secrets.reveal(verified, ACTOR)
        secrets.confirm_stored(verified, verified.call.id, ACTOR)
        self.sim.advance(60)
        self.ish.emit()
        self.catch_up(60)
        rotating.close(verified, ACTOR, old_secret_gone=True, without_evidence=False, seen_in_logs=False)
        held, lost, retired = (
            self.ish.add_endpoint(f"https://{name}.example.com/hooks") for name in ("held", "lost", "retired")
        )
        mirror.sync()
        mirror.rotate(held)
        mirror.rotate(held)
        self.sim.faults.add(Fault.LOST, path="rotate")
        mirror.rotate(lost)
        switching.deactivate(mirror.endpoint(retired), "retired.example.com", ACTOR)
        registering.register(self.ari, "https://new.example.com/ari", "a" * 32, ACTOR, ["transfer.failed"])

    def capture_a_suspension(self):
        ari = self.sim.ari
        hook = ari.add_webhook(events=["transfer.completed"], receiver=self.sim.add_receiver("ari", False))
        captures.turn_off(captures.turn_on(self.ishtaran, [], ADMIN), ADMIN)
        capture = captures.turn_on(self.ishtaran, [], ADMIN)
        captures.rotate(capture, capture.tries, ADMIN)
        captures.turn_on(self.ari, ["transfer.completed"], ADMIN)
        self.catch_up()
        ari.suspend(hook)
        self.catch_up()
        ari.emit()
        self.catch_up()
        switching.reactivate(self.mirror.endpoint(hook), ACTOR)
        self.catch_up(400)
        ari.suspend(hook)

    def end_in_an_outage(self):
        self.receiver.fail(502)
        self.ish.emit()
        self.ish.emit("withdrawal.failed")
        self.catch_up(1)
        self.listener.status = 500
        for _ in range(3):
            self.catch_up(70)
        first, second, *_ = self.mirror.all(Alert, resolved_at=None)
        alerts.acknowledge(first, ACTOR)
        alerts.mute(second, 60, ACTOR)
        self.mirror.take_lease("job:1")


@contextmanager
def served(app, listener):
    server = make_server("127.0.0.1", 0, app, threaded=True, fd=listener.fileno())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield
    server.shutdown()


def fill(**database):
    """Returns what a test cannot read from the database: the time, the tokens, and the secrets in the clear."""
    with (
        Simulator(clock=SimClock(datetime(2026, 12, 1, 9, tzinfo=UTC), speed=0)) as sim,
        Listener() as listener,
        socket.create_server(("127.0.0.1", 0)) as port,
    ):
        clock.source = sim.clock.now
        address = f"http://127.0.0.1:{port.getsockname()[1]}"
        app = create_app(Settings(**database, capture_url=address, requests_per_second=100_000))
        with app.app_context(), served(app, port):
            known = Story(app, sim, listener).tell()
            tables = db.metadata.sorted_tables
            empty = [rows.name for rows in tables if not db.session.execute(rows.select()).first()]
            assert not empty, empty
            known["now"] = clock.rfc3339(clock.now())
            known["secrets"] = {
                str(column): sorted(unseal(each) for each in db.session.scalars(sa.select(column)) if each)
                for rows in tables
                for column in rows.c
                if isinstance(column.type, Sealed)
            }
            assert all(known["secrets"].values()), known["secrets"]
        storage.close(app)
    return known


def freeze_sqlite():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for place in (folder, HERE):
            (place / "secret.key").write_text(KEY + "\n")
        known = fill(data_dir=folder)
        backups.back_up(Settings(data_dir=folder), folder / "backup.db", overwrite=False)
        assert not (folder / "hookwatch.db-wal").exists()
        for file in ("hookwatch.db", "backup.db"):
            (HERE / f"{file}.gz").write_bytes(gzip.compress((folder / file).read_bytes(), mtime=0))
    return known


def freeze_postgresql():
    with Postgres() as server:
        known = fill(database_url=(url := server.create("hookwatch")), secret_key=KEY)
        dump = subprocess.check_output([program("pg_dump"), "--no-owner", url], text=True)
    # An older psql knows no \restrict.
    (HERE / "postgresql.sql").write_text(re.sub(r"(?m)^(\\(un)?restrict|-- Dumped) .*\n", "", dump))
    return known


if __name__ == "__main__":
    passwords.hasher = PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)
    known = {"sqlite": freeze_sqlite(), "postgresql": freeze_postgresql()}
    (HERE / "known.json").write_text(json.dumps(known, indent=1) + "\n")
