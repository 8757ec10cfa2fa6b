"""The ledger of calls that change the provider."""
