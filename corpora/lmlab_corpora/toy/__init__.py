"""The toy language: its words, its grammar, its test items and its oracle."""
