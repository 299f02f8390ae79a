"""An archive of a sweep for reviewers: how it is packed, and how a reviewer checks it."""
