"""How results leave the program: as files in a user's folder, or as text in a terminal."""
