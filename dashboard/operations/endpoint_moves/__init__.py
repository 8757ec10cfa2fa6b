"""Moving an endpoint: a checklist that takes the app's events, and its backlog, to a new URL."""
