"""A provider account in one environment, with its tokens and request budget."""
