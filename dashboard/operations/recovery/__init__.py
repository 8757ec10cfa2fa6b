"""Jobs that redeliver, replay or dismiss dead letters."""
