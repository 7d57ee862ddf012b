"""The unigram tokenizer: its model, its candidate pieces and their lattice."""
