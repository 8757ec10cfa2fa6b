"""An authenticator app, on Hookwatch's clock."""

import pyotp

from dashboard.core import clock
from tests.support.visitor import PASSWORD


class Authenticator:
    def __init__(self, key):
        self.secret = key.replace(" ", "")
        self.recovery_codes = []

    @classmethod
    def set_up(cls, visitor):
        page = visitor.get("/account").follow("Set up a second factor")
        phone = cls(page.texts(".handout code")[0])
        page = page.press("Turn on", code=phone.code(), current=PASSWORD)
        phone.recovery_codes = page.texts(".handout code")[0].split()
        return phone

    def code(self, steps_ahead=0):
        return pyotp.TOTP(self.secret).at(int(clock.now().timestamp()) + 30 * steps_ahead)
