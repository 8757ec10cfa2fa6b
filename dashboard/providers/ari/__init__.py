"""ARi's webhook API."""

from dashboard.providers.ari.client import Ari

__all__ = ["Ari"]
