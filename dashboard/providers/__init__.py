"""The providers' APIs behind one protocol. No Flask, no database."""
