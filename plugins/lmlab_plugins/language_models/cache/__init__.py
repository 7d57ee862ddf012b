"""A cache language model: a model of the document so far."""
