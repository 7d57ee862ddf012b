"""The built-in tokenizers, representations, language models and evaluators."""
