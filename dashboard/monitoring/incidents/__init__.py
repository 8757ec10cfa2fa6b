"""Incidents: each outage or suspension of an endpoint, and what it cost.

`outages` is the rule, `detection` keeps the incidents in step with it, and `counting` keeps their figures.
"""
