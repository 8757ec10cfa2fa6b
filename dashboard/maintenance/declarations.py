"""Every module that declares a table or a message, which registers it on import.

A process that opens the database must know them all, whatever else it has imported. Or else a move or a change
of key would skip a table, and a stored message would read as JSON.
"""

from importlib import import_module

TABLES = (
    "accounts.holds",
    "accounts.models",
    "audit.models",
    "audit.tallies",
    "core.handovers",
    "core.idempotency",
    "core.installation",
    "core.keyring",
    "core.leases",
    "ledger.models",
    "mirror.connections.models",
    "mirror.deliveries.changed",
    "mirror.deliveries.models",
    "mirror.deliveries.outcome_tallies",
    "mirror.deliveries.retrying",
    "mirror.deliveries.stale",
    "mirror.endpoints.models",
    "mirror.events.disclosures",
    "mirror.events.matching.models",
    "mirror.events.models",
    "mirror.payments.models",
    "mirror.replays.models",
    "mirror.sync.models",
    "monitoring.alerts.channel_models",
    "monitoring.alerts.models",
    "monitoring.health.confirmations",
    "monitoring.incidents.models",
    "monitoring.reports.models",
    "monitoring.rule_settings",
    "monitoring.setup.models",
    "operations.endpoint_moves.models",
    "operations.recovery.models",
    "operations.rotation.models",
)
MESSAGES = (
    "accounts.messages",
    "core.db_errors",
    "core.encryption",
    "ledger.messages",
    "maintenance.messages",
    "mirror.connections.messages",
    "mirror.deliveries.descriptions",
    "mirror.endpoints.messages",
    "mirror.events.messages",
    "mirror.sync.messages",
    "monitoring.alerts.action_messages",
    "monitoring.alerts.channel_messages",
    "monitoring.alerts.messages",
    "monitoring.alerts.notice_messages",
    "monitoring.health.messages.capture",
    "monitoring.health.messages.deliveries",
    "monitoring.health.messages.endpoints",
    "monitoring.health.messages.secrets",
    "monitoring.health.messages.sync",
    "monitoring.health.messages.traffic",
    "monitoring.health.messages.work",
    "monitoring.incidents.messages",
    "monitoring.reports.messages",
    "monitoring.setup.messages",
    "operations.capture.messages",
    "operations.endpoint_moves.messages",
    "operations.recovery.messages",
    "operations.recovery.replayer.messages",
    "operations.rotation.messages",
    "providers.messages",
    "providers.registry",
)


def load() -> None:
    for module in (*TABLES, *MESSAGES):
        import_module(f"dashboard.{module}")
