"""The demo: a believable week of history, then live traffic."""
