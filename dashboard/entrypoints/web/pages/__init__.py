"""One module for each group of pages. Each has a `blueprint`, which is found and registered."""
