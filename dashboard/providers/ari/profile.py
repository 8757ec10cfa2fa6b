"""ARi's rules."""

from datetime import timedelta

from dashboard.core.i18n import lazy_gettext
from dashboard.providers.ids import IdFormat
from dashboard.providers.profile import Capability, Profile
from dashboard.providers.retry_schedule import RetrySchedule


class AriIds(IdFormat):
    """A prefix and hex digits. They go back to ARi as they came, and a person may type them in any case."""

    short_length = 12

    def matches(self, word: str, provider_id: str) -> bool:
        return word.lower() == provider_id.lower()


PROFILE = Profile(
    label="ARi",
    capabilities=frozenset({Capability.REACTIVATE, Capability.SUBSCRIBE}),
    ids=AriIds(),
    # ARi does not publish its schedule. It lists no deliveries, so only the span is used, and that is assumed.
    retries=RetrySchedule(waits=(), jitter=0, max_attempts=1, span=timedelta(hours=6)),
    longest_attempt=timedelta(seconds=60),
    variables={"base_url": "ARI_BASE_URL", "password": "ARI_SUBSCRIPTION_KEY"},
    sandbox_url="https://sandbox-api.ariari.xyz",
    password_label=lazy_gettext("Subscription key"),
    advice=lazy_gettext(
        "Give Hookwatch a subscription key of its own, with the scope webhooks.manage and no other."
        " It is stored here, encrypted."
    ),
    event_types=("fx.rate_changed", "transfer.completed", "transfer.failed", "trading.order_rejected"),
    advises_two_secrets=True,
    shows_secret_again=True,
)
