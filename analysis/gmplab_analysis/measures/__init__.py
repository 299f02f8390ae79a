"""From a point's records to a number, with its interval and the reasons to doubt it."""
