"""Users, their roles and sessions, and API tokens."""
