"""The providers, by the name that connections store."""

from dashboard.providers.ari import Ari
from dashboard.providers.ishtaran import Ishtaran
from dashboard.providers.protocol import Provider

PROVIDERS: dict[str, type[Provider]] = {"ishtaran": Ishtaran, "ari": Ari}
