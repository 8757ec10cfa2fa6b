"""Ishtaran's rules."""

from datetime import timedelta

from dashboard.core.i18n import lazy_gettext
from dashboard.providers.ids import Uuids
from dashboard.providers.ishtaran.delivery_errors import read_error
from dashboard.providers.profile import Capability, Profile
from dashboard.providers.retry_schedule import RetrySchedule

PROFILE = Profile(
    label="Ishtaran",
    capabilities=frozenset(
        {
            Capability.HISTORY,
            Capability.REDELIVER,
            Capability.DEACTIVATE,
            Capability.RESOURCES,
            Capability.ASSETS,
        }
    ),
    ids=Uuids(),
    retries=RetrySchedule(
        waits=[min(timedelta(seconds=30) * 2**doublings, timedelta(hours=24)) for doublings in range(13)],
        jitter=0.2,
        max_attempts=10,
        span=timedelta(hours=6),
    ),
    longest_attempt=timedelta(seconds=60),
    read_error=read_error,
    variables={
        "base_url": "ISHTARAN_BASE_URL",
        "account": "ISHTARAN_ORGANIZATION_ID",
        "username": "ISHTARAN_EMAIL",
        "password": "ISHTARAN_PASSWORD",
    },
    sandbox_url="https://sandbox-api.ishtaran.com",
    account_label=lazy_gettext("Organization id"),
    username_label=lazy_gettext("Member email"),
    password_label=lazy_gettext("Member password"),
    advice=lazy_gettext(
        "Create a dedicated Member for Hookwatch, with the role Admin, so that sync does not depend on one"
        " person’s account. For a watch-only connection, try the role Read-only first. The password is stored"
        " here, encrypted. An API key does not work."
    ),
)
