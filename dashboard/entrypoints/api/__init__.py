"""The JSON API and the CSV exports."""
