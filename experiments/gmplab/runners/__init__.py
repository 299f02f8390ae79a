"""Talks to the two runners, gmplab-native and gmplab-sim, and prints their answers."""
