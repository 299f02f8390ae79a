"""The computer that gmplab runs on: its processes, its memory, and who else is using it."""
