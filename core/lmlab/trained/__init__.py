"""A model that takes text, and its folder on disk."""
