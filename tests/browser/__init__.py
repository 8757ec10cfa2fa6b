"""A package, so that the demo which these tests share stops when they are done."""
