"""The organization's one Member: its password, its permission and its tokens."""

import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from dashboard.simulator.clock import SimClock


class Tokens(NamedTuple):
    access: str
    refresh: str
    expires_at: datetime


class Member:
    def __init__(self, clock: SimClock) -> None:
        self.email = "hookwatch@example.com"
        self.password = "simulated-password"
        self.can_manage = True
        self.refuse_with_200 = False
        self.token_seconds: float = 900
        self._clock = clock
        self._access_tokens: dict[str, datetime] = {}
        self._refresh_tokens: dict[str, Tokens] = {}

    def sign_in(self, email: str, password: str) -> Tokens | None:
        return self._issue() if (email.lower(), password) == (self.email.lower(), self.password) else None

    def refresh(self, token: str) -> Tokens | None:
        return self._issue() if self._refresh_tokens.pop(token, None) else None

    def honours(self, access_token: str) -> bool:
        expires_at = self._access_tokens.get(access_token)
        return expires_at is not None and self._clock.now() < expires_at

    def expire_tokens(self) -> None:
        self._access_tokens.clear()

    def revoke_refresh_tokens(self) -> None:
        self._refresh_tokens.clear()

    def _issue(self) -> Tokens:
        expires_at = self._clock.now() + timedelta(seconds=self.token_seconds)
        access = ".".join(secrets.token_urlsafe(24) for _ in range(3))
        tokens = Tokens(access, secrets.token_urlsafe(48), expires_at)
        self._access_tokens[tokens.access] = expires_at
        self._refresh_tokens[tokens.refresh] = tokens
        return tokens
