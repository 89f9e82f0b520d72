"""The page on which to try a model, and its JSON API."""
