"""The runner works with any sender. This one hands events straight to a list, and never calls the provider."""

from contextlib import nullcontext

import pytest

from dashboard.core.database import db
from dashboard.core.messages import verbatim
from dashboard.ledger.models import Operation
from dashboard.operations.recovery import actions, brake, outcomes, runner
from dashboard.operations.recovery.brake import FirstOutcome
from dashboard.operations.recovery.models import Purpose, Stage
from dashboard.operations.recovery.redelivery import Redeliverer
from dashboard.operations.recovery.sender import Objection, Observation, PreparedCall
from dashboard.operations.recovery.senders import SENDERS
from dashboard.providers.errors import Unanswered, Unreachable
from dashboard.providers.profile import Capability
from tests.support.mirror import ACTOR

OK = Observation(FirstOutcome.DELIVERED)
FAILED = Observation(FirstOutcome.RECEIVER_FAILED, verbatim("HTTP 401"))


class StandIn(Redeliverer):
    capability = Capability.HISTORY

    def __init__(self):
        self.received, self.replies = [], {}
        self.answer = lambda _id: OK
        self.objections = {}
        self.ready = True
        self.opened = 0

    @staticmethod
    def obstacle(_endpoint):
        return None

    def open(self, _job, _lease):
        self.opened += 1
        return nullcontext(self)

    def prepare(self, _item):
        return self.ready

    def call_for(self, item):
        key, id = item.id, item.target.provider_id

        def make():
            assert not db.session().in_transaction()
            reply = self.answer(id)
            self.received.append(id)
            return reply

        return self.objections.get(id) or PreparedCall(make, lambda reply: self.replies.update({key: reply}))

    def observe(self):
        return self.replies


@pytest.fixture
def sender(monkeypatch):
    monkeypatch.setitem(SENDERS, Purpose.REDELIVER, sender := StandIn())
    return sender


def test_a_job_runs_through_its_purposes_sender_even_for_an_inactive_endpoint(
    mirror, sim, ish, shop, outage, sender
):
    dead = outage(30)
    ish.deactivate(shop)
    mirror.sync()
    sender.objections[dead[3].id] = Objection(Stage.SKIPPED, verbatim("Its payload has expired."))
    job, provider_calls = mirror.start_job(), len(sim.calls)
    mirror.run_jobs()

    assert sender.received == [each.id for each in dead if each is not dead[3]]
    assert (job.state, len(sim.calls)) == ("done", provider_calls)
    assert len(mirror.all(Operation, state="succeeded")) == outcomes.progress(job).sent == 29
    assert outcomes.progress(job).reasons == {"skipped": "Its payload has expired."}


def test_its_failures_stop_at_the_canary_and_then_at_the_brake(mirror, outage, sender):
    outage(60)
    sender.answer = lambda _id: FAILED
    job = mirror.start_job()
    mirror.run_jobs()
    assert (len(sender.received), job.halt) == (1, "canary")
    assert "HTTP 401" in str(job.note)

    actions.resume(job, ACTOR, regardless=True)
    mirror.run_jobs()

    assert job.halt == "brake"
    assert len(sender.received) <= 1 + brake.TOLERANCE + brake.WINDOW


def test_the_ledger_guards_its_calls(mirror, outage, sender):
    dead = outage(4)
    errors = {dead[1].id: Unanswered(verbatim("Timed out.")), dead[2].id: Unreachable(verbatim("No route."))}

    def answer(id):
        if id in errors:
            raise errors.pop(id)
        return OK

    sender.answer = answer
    job = mirror.start_job()
    mirror.run_jobs()
    assert (job.halt, mirror.chain(dead[1]).state) == ("provider", "unconfirmed")

    actions.resume(job, ACTOR)
    mirror.run_jobs()

    assert sender.received == [dead[0].id, dead[2].id, dead[3].id]


def test_the_job_waits_until_it_is_ready_and_opens_it_afresh_on_resume(mirror, outage, sender):
    outage(2)
    sender.ready = False
    job = mirror.start_job()

    def steer():
        if job.awaiting_list:
            assert not sender.received
            actions.pause(job, ACTOR)
            actions.resume(job, ACTOR)
            sender.ready = True

    runner.run(job.id, steer)

    assert (job.state, len(sender.received), sender.opened) == ("done", 2, 2)
