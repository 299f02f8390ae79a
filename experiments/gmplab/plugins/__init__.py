"""Compiles a user's C++ file and links it into the programs. See docs/guides/plugins.md."""
