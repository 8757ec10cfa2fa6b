"""The one place that decides what is wrong. Pages, badges, alerts, metrics and the all-clear read its findings.

To add a kind of finding: name it in `kinds.py`, write its check in `checks/`, and word it in `messages.py`.
"""
