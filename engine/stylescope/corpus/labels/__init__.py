"""Who wrote each text, from a pattern or from the layout of a folder."""
