"""Jobs that redeliver or dismiss dead letters."""
