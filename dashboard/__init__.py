"""Hookwatch: a dashboard for the people on call for payment webhooks."""
