"""What `import gmplab` offers: thin over the code that the commands call, with its messages."""
