"""The registry of analyses, the settings made from it, the function that runs them, and results on disk."""
