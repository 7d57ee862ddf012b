"""The evaluator interface, and intervals."""
