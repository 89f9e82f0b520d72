"""Build a knowledge base: every source becomes rows of evidence, and Spark aggregates those."""
