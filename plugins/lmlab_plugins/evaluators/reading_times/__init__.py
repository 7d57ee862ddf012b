"""How well a model's surprisal predicts the time that people take to read each word."""
