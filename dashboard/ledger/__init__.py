"""The ledger of calls that change the provider. Other packages read an operation, and only this one writes it."""
