"""The three jobs of few-label typing: the dictionary, the graph and the types."""
