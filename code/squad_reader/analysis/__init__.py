"""Statistics of the data, and analysis of a reader's answers."""
