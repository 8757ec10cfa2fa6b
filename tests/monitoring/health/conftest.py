from tests.monitoring.alerts.conftest import fresh_watcher, listener, watcher  # noqa: F401
