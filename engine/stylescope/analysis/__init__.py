"""From arrays and labels to tidy tables. One module an analysis; none reads or writes a file."""
