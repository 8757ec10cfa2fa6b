"""`python -m dashboard` is the `hookwatch` command."""

from dashboard.entrypoints.cli import main

main()
