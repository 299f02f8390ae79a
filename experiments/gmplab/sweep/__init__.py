"""Runs what a study still lacks: each run in a fresh process, in seeded shuffled blocks."""
