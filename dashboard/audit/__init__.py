"""Who did what, to what, when, and how it ended."""
