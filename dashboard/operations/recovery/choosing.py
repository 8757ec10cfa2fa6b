"""The old name of `previews`, until its callers have moved."""

from dashboard.operations.recovery.previews import by_filter, by_ids, discard, held_in, one

__all__ = ["by_filter", "by_ids", "discard", "held_in", "one"]
