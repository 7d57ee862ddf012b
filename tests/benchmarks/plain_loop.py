"""The lecture's fixed-window recipe as a plain PyTorch loop: `python plain_loop.py PTB_FOLDER`.

It prints the test perplexity, and the seconds that training alone took.
"""

import gzip
import math
import sys
import time
from pathlib import Path

import torch
from torch import nn


def main(folder):
    ids = {"<s>": 0, "</s>": 1}

    def windows(split):
        rows = []
        with gzip.open(folder / f"{split}.txt.gz", "rt", encoding="utf-8") as file:
            for words in filter(None, map(str.split, file)):
                line = [0] * 4 + [ids.setdefault(word, len(ids)) for word in words] + [1]
                rows += [line[i : i + 5] for i in range(len(line) - 4)]
        return torch.tensor(rows)

    train, test = windows("train"), windows("test")
    torch.manual_seed(0)
    layers = nn.Flatten(), nn.Linear(4 * 32, 128), nn.Tanh(), nn.Linear(128, len(ids))
    network = nn.Sequential(nn.Embedding(len(ids), 32), *layers)
    optimizer = torch.optim.Adam(network.parameters(), lr=0.002)

    def loss(batch):
        return nn.functional.cross_entropy(network(batch[:, :4]), batch[:, 4])

    start = time.perf_counter()
    for _ in range(3):
        for batch in train[torch.randperm(len(train))].split(256):
            optimizer.zero_grad()
            loss(batch).backward()
            optimizer.step()
    seconds = time.perf_counter() - start
    with torch.no_grad():
        total = sum(loss(batch).item() * len(batch) for batch in test.split(256))
    print(math.exp(total / len(test)), seconds)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
