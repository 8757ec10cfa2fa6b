"""A move's checklist, and a receiver at the new URL that verifies and dedupes."""

import pytest

from dashboard.mirror.events import confirming, losses
from dashboard.mirror.events.matching import WINDOW, updating
from tests.mirror.events.conftest import (  # noqa: F401
    ari_capture,
    capture,
    catch_up,
    connection_settings,
    listener,
    served,
)
from tests.operations.recovery.replay.conftest import settings  # noqa: F401

QUIET = 5 * WINDOW.total_seconds()


class Mover:
    """Does the steps through the pages. Each gives the page that it ends on."""

    def __init__(self, sim, mirror, operator, old, new_receiver):
        self.sim, self.mirror, self.operator = sim, mirror, operator
        self.old, self.receiver = old, new_receiver
        mirror.sync()
        self.url = operator.get(f"/endpoints/{old.id}").press("Move").url

    @property
    def page(self):
        return self.operator.get(self.url)

    @property
    def step(self):
        [heading] = self.page.texts(".checklist > .current h2")
        return heading

    @property
    def new(self):
        [found] = [
            each
            for each in [*self.sim.ishtaran.endpoints(), *self.sim.ari.webhooks()]
            if each.url == self.receiver.url
        ]
        return found

    def catch_up(self):
        self.sim.settle()
        self.sim.advance(QUIET)
        self.mirror.sync()
        confirming.confirm_all()
        updating.update_all()
        losses.record_all()
        return self.page

    def confirmation(self, visitor=None, url=None):
        form = (visitor or self.operator).get(self.url).follow("Register the new URL")
        return form.press("Continue", url=url or self.receiver.url)

    def register(self):
        self.sim.advance(QUIET)
        confirmation = self.confirmation()
        page = confirmation.press(confirmation.buttons[0])
        self.sim.advance(QUIET)
        return page

    def deploy(self, page):
        [self.receiver.secret] = page.texts(".handout code")
        return page.press("I have stored it")

    def set_up(self):
        self.deploy(self.register())
        self.sim.ishtaran.emit("deposit.confirmed")
        return self.catch_up().press("Continue")

    def deactivate(self):
        self.operator.get(f"/endpoints/{self.old.id}/deactivate").press("Deactivate", host="shop.example.com")
        return self.catch_up()

    def replay(self):
        """Gives the page of the preview, after running it."""
        preview = self.page.press("Replay the backlog…")
        [start] = preview.texts("#start .primary")
        preview.press(start, secret=self.receiver.secret, per_second="1000")
        self.mirror.run_jobs()
        return preview


@pytest.fixture
def new_receiver(sim):
    receiver = sim.add_receiver("new")
    receiver.secret = "not deployed yet"
    return receiver


@pytest.fixture
def begin(sim, mirror, operator, new_receiver):
    return lambda old: Mover(sim, mirror, operator, old, new_receiver)


@pytest.fixture
def move(begin, shop):
    return begin(shop)
