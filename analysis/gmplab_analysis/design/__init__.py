"""What a study varies, searches for and wants drawn. `gmplab.study` reads these from a file."""
