"""Opens, migrates, backs up, restores and moves the database, and changes its key."""
