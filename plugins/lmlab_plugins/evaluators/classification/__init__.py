"""The classifiers that `classify` fits on document vectors, and how their strength is chosen."""
