"""Brings the app to where each form is offered. A method that prepares a form returns its page."""

from urllib.parse import urlsplit

from dashboard.accounts import links, tokens
from dashboard.accounts.models import Role
from dashboard.accounts.sessions import Device
from dashboard.mirror.connections.form import ConnectionDetails
from dashboard.mirror.deliveries.filters import FOR_DEAD_LETTERS, Filter
from dashboard.mirror.deliveries.models import Delivery
from dashboard.mirror.endpoints import suspensions
from dashboard.mirror.events import confirming
from dashboard.mirror.events.models import Event
from dashboard.monitoring.alerts import actions as alerts
from dashboard.monitoring.alerts import channels, evaluation, heartbeat, policy
from dashboard.monitoring.alerts.models import Alert
from dashboard.monitoring.alerts.rules import Rule
from dashboard.monitoring.incidents import actions as incidents
from dashboard.monitoring.incidents import periodic_tasks as incident_tasks
from dashboard.monitoring.incidents.models import Incident
from dashboard.monitoring.setup import actions as setup
from dashboard.monitoring.setup.models import SetupStep
from dashboard.operations import connecting
from dashboard.operations.capture import actions as captures
from dashboard.operations.endpoint_moves import actions as moves
from dashboard.operations.endpoint_moves import arriving
from dashboard.operations.endpoints import reconciling
from dashboard.operations.recovery import actions as jobs
from dashboard.operations.recovery import dismissing
from dashboard.operations.recovery.dismissing_deliveries import dismiss as dismiss_delivery
from dashboard.operations.recovery.models import Purpose
from dashboard.operations.recovery.replay import actions as replays
from dashboard.operations.recovery.replay import previews as replay_previews
from dashboard.operations.rotation import closing, rotating, secrets
from dashboard.providers.ishtaran import Ishtaran
from dashboard.simulator import Fault
from tests.support.mirror import ACTOR
from tests.support.visitor import PASSWORD, Visitor


class Scenes:
    def __init__(self, sim, mirror, shop, listener):
        self.sim, self.ish, self.mirror, self.shop, self.listener = sim, sim.ishtaran, mirror, shop, listener

    def fill_in(self, text):
        return text.format(**vars(self))

    def outage(self):
        """Something for every list: deliveries in each state, captured events, a job, a rotation and alerts."""
        self.capture_on()
        self.channels()
        self.ish.emit("deposit.confirmed")
        self.running_job()
        self.mirror.run_jobs()
        self.shop.receiver.fail(503)
        for _ in range(12):
            self.ish.emit("withdrawal.completed")
            self.sim.advance(30)
        self.dead_letters()
        self.checklist()
        self.suspension()
        evaluation.evaluate()
        return "/"

    def overview(self):
        return "/"

    def setup_guide(self):
        return "/setup"

    def skipped_step(self):
        setup.skip(SetupStep.CHANNEL, "test")
        return "/setup"

    def account(self):
        return "/account"

    def second_factor(self):
        return "/account/second-factor"

    def user(self, email="first@example.com"):
        links.invite(email, Role.VIEWER, "test")
        return "/users"

    def user_with_password(self):
        links.redeem(
            links.invite("first@example.com", Role.VIEWER, "test"), "", PASSWORD, Device("127.0.0.1")
        )
        return "/users"

    def token(self):
        tokens.create("deploy", Role.VIEWER, "test")
        return "/tokens"

    def new_connection(self):
        return "/connections/new?provider=ari"

    def ari(self):
        self.hook = self.sim.ari.add_webhook()
        details = ConnectionDetails("ari", base_url=self.sim.url, password=self.sim.ari.subscription_key)
        connection = connecting.connect(details, "test")
        self.mirror.sync()
        return f"/connections/{connection.id}"

    def suspension(self):
        self.ari()
        self.suspend()
        return f"/endpoints/{self.hook.id}"

    def unreconciled(self):
        self.suspension()
        self.sim.ari.reactivate(self.hook)
        self.mirror.sync()
        return "/suspensions/1"

    def reconciled(self):
        url = self.unreconciled()
        reconciling.close(suspensions.get(1), "Booked by hand", ACTOR)
        return url

    def suspend(self):
        self.sim.ari.suspend(self.hook)
        self.mirror.sync()

    def refused_password(self):
        self.ish.password = "changed"
        self.mirror.connection.access_token = self.mirror.connection.refresh_token = None
        self.mirror.sync()
        return "/sync"

    def missing_rows(self):
        self.dead_letters()
        self.ish.cap_list(0)
        self.mirror.sync()
        return f"/sync/missing/{self.shop.id}"

    def unknown_status(self):
        delivery = self.ish.add_delivery(self.shop, status=9)
        self.mirror.sync()
        return f"/deliveries/{delivery.id}"

    def dismissed_delivery(self):
        page = self.unknown_status()
        dismiss_delivery(self.mirror.all(Delivery)[0], "Booked by hand", "test")
        return page

    def incident(self):
        """An outage that a deactivation has cut short."""
        self.shop.receiver.fail(503)
        for _ in range(2):
            self.ish.emit()
            self.sim.advance(60)
        self.ish.deactivate(self.shop)
        self.mirror.sync()
        incident_tasks.run_all()
        return "/incidents/1"

    def dismissed_incident(self):
        page = self.incident()
        incidents.dismiss_cancelled(self.mirror.all(Incident)[0], "Booked by hand", "test")
        return page

    def dead_letters(self):
        self.dead = [self.ish.add_delivery(self.shop) for _ in range(2)]
        self.mirror.sync()
        return "/dead-letters"

    def dead_letter(self):
        self.dead_letters()
        return f"/deliveries/{self.dead[0].id}"

    def dismissed(self):
        page = self.dead_letter()
        self.dismiss()
        return page

    def dismiss(self):
        self.sim.advance(1)
        dismissing.dismiss(self.mirror.chain(self.dead[0]), "Booked by hand", "test")

    def dismiss_afresh(self):
        dismissing.undo(self.mirror.chain(self.dead[0]), "test")
        self.dismiss()

    def unconfirmed(self):
        page = self.dead_letter()
        self.sim.faults.add(Fault.ERROR, path="/redeliver", status=500)
        self.mirror.click_redeliver(self.dead[0])
        self.mirror.run_jobs()
        return page

    def paste(self):
        self.dead_letters()
        return "/jobs/paste"

    def preview(self, purpose=Purpose.REDELIVER):
        self.dead_letters()
        self.job = self.mirror.preview(purpose)
        return f"/jobs/{self.job.id}"

    def preview_with_time_out(self):
        self.ish.add_delivery(self.shop, last_error="HTTP 504")
        return self.preview()

    def unconfirmed_preview(self):
        self.unconfirmed()
        return f"/jobs/{self.mirror.preview(state='unconfirmed').id}"

    def dismissal_preview(self):
        return self.preview(Purpose.DISMISS)

    def bulk_dismissal(self):
        page = self.dismissal_preview()
        dismissing.dismiss_all(self.job, "Booked by hand", "test")
        return page

    def running_job(self):
        page = self.preview()
        jobs.start(self.job, "test")
        return page

    def paused_job(self):
        page = self.running_job()
        jobs.pause(self.job, "test")
        return page

    def held_job(self):
        page = self.running_job()
        self.ish.cap_list(0)
        self.mirror.run_jobs()
        return page

    def replay_preview(self):
        """A dead letter whose event was captured, and an endpoint on loopback to replay it to."""
        self.capture_on()
        self.shop.receiver.fail(503)
        self.sim.advance(5)
        _dead, copy = self.ish.emit()
        self.capture(copy)
        self.ish.exhaust(self.shop)
        self.sim.advance(5)
        receiver = self.sim.add_receiver("new")
        self.new = self.ish.add_endpoint(receiver.url, receiver)
        self.mirror.sync()
        confirming.confirm_all()
        filters = Filter([("endpoint", self.shop.id)], FOR_DEAD_LETTERS)
        self.job = replay_previews.by_filter(filters, ACTOR, self.mirror.endpoint(self.new))
        return f"/jobs/{self.job.id}"

    def capture(self, copy):
        """Hands capture the delivery that was made for it."""
        body, now = copy.event.body, self.sim.clock.now()
        headers = Ishtaran.sign(body, copy.endpoint.secret, now, delivery_id=copy.id, correlation_id=None)
        Visitor(self.mirror.app).send("POST", urlsplit(copy.endpoint.url).path, data=body, headers=headers)

    def erasure(self):
        self.capture_on()
        _delivery, copy = self.ish.emit(Reference="order-2026-0001")
        self.capture(copy)
        return "/erase"

    def replay_with_wrong_secret(self):
        page = self.replay_preview()
        replays.start(self.job, "test", "wrong")
        self.mirror.run_jobs()
        return page

    def missed_event(self):
        self.replay_preview()
        return f"/events/{self.mirror.all(Event)[0].provider_id}"

    def endpoint(self):
        return f"/endpoints/{self.shop.id}"

    def endpoint_details(self):
        return f"{self.endpoint()}/details"

    def deactivation(self):
        return f"{self.endpoint()}/deactivate"

    def registration(self):
        return "/endpoints/new"

    def move(self, old=None):
        self.moving = moves.begin(self.mirror.endpoint(old or self.shop), ACTOR)
        return f"/endpoint-moves/{self.moving.id}"

    def move_with_a_choice(self):
        self.new = self.ish.add_endpoint("https://new.example.com/hooks")
        self.mirror.sync()
        return self.move()

    def moved(self):
        page = self.move_with_a_choice()
        moves.choose(self.moving, self.new.id, ACTOR)
        self.sim.advance(10)
        self.ish.emit()
        self.sim.settle()
        self.ish.deactivate(self.shop)
        for _ in range(2):
            self.sim.advance(10)
            self.mirror.sync()
        return page

    def moved_from_a_dead_host(self):
        self.shop.receiver.fail("dns")
        return self.moved()

    def closed_arrivals(self):
        page = self.moved_from_a_dead_host()
        arriving.close_arrived(self.moving, ACTOR)
        return page

    def move_at_ari(self):
        new = self.sim.ari.add_webhook("https://new.example.com/hooks")
        self.ari()
        page = self.move(self.hook)
        moves.choose(self.moving, new.id, ACTOR)
        return page

    def checklist(self):
        return f"/rotations/{rotating.begin(self.mirror.endpoint(self.shop), ACTOR).id}"

    def ticked_checklist(self):
        cutover = rotating.begin(self.mirror.endpoint(self.shop), ACTOR)
        rotating.prepare(cutover, leaked=False, checks=rotating.checks_for(cutover))
        return f"/rotations/{cutover.id}"

    def new_secret(self, endpoint=None):
        self.cutover = self.mirror.rotate(endpoint or self.shop)
        return f"/rotations/{self.cutover.id}"

    def failed_command(self):
        """The command fails when the secret is rotated, and works from then on."""
        extensions = self.mirror.app.extensions
        extensions["settings"] = extensions["settings"].model_copy(update={"secret_command": "false"})
        page = self.new_secret()
        extensions["settings"] = extensions["settings"].model_copy(update={"secret_command": "cat"})
        return page

    def leak(self):
        cutover = rotating.begin(self.mirror.endpoint(self.shop), ACTOR)
        rotating.prepare(cutover, leaked=True, checks=rotating.checks_for(cutover))
        rotating.rotate_now(cutover, ACTOR)
        return f"/rotations/{cutover.id}"

    def stored_secret(self):
        page = self.new_secret()
        secrets.reveal(self.cutover, ACTOR)
        secrets.confirm_stored(self.cutover, ACTOR)
        return page

    def lost_secret(self, endpoint=None):
        self.sim.faults.add(Fault.LOST, path="rotate-secret")
        return self.new_secret(endpoint)

    def closed_in_doubt(self):
        self.ari()
        page = self.lost_secret(self.hook)
        closing.abandon(self.cutover, ACTOR)
        return page

    def capture_off(self):
        return f"/capture/on/{self.mirror.connection.id}"

    def capture_on(self):
        captures.turn_on(self.mirror.connection, [], "test")
        return "/capture"

    def outside_change(self):
        self.mirror.sync()
        self.ish.add_endpoint("https://stranger.example.com/in")
        self.mirror.sync()
        return "/"

    def alert(self):
        self.dead_letters()
        evaluation.evaluate()
        [self.opened] = self.mirror.all(Alert, rule=Rule.UNRESOLVED)
        return f"/alerts/{self.opened.id}"

    def muted_alert(self):
        page = self.alert()
        alerts.mute(self.opened, 30, "test")
        return page

    def rules(self):
        policy.save(
            {Rule.SILENT: policy.Setting(False, "info", policy.current()[Rule.SILENT].thresholds)}, "test"
        )
        return "/alerts/rules"

    def thresholds(self):
        return f"/alerts/rules/connections/{self.mirror.connection.id}"

    def report_target(self):
        return f"/reports/targets/{self.mirror.connection.id}"

    def new_channel(self):
        return "/alerts/channels/new"

    def channel(self):
        return f"/alerts/channels/{channels.add(channels.ChannelDetails(self.listener.url, 'On call'), 'test').id}"

    def channels(self):
        self.channel()
        self.set_heartbeat()
        return "/alerts/channels"

    def set_heartbeat(self):
        heartbeat.set_url(f"http://{self.listener.host}/ping", "test")
