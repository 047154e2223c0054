"""Statistics from arrays to arrays. Nothing here reads a file, a setting or a corpus."""
