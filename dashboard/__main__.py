"""`python -m dashboard` is the `hookwatch` command."""

from dashboard.cli import main

main()
