"""The store of finished stages, and their keys."""
