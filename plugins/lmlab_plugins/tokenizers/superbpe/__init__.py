"""SuperBPE: its model, and the runs of words that its second stage merges in."""
