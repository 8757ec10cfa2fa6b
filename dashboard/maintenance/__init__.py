"""Backups, keys, and the move to PostgreSQL: what is done to a database as a whole."""
