"""Continuous bag of words (Mikolov et al. 2013): the mean of the context predicts the centre.

    h = mean of v(xₜ₊ⱼ) for 0 < |j| ≤ window
    loss = −log σ(u(xₜ) · h) − Σ log σ(−u(negative) · h)

A token's vector is v. The loop is in `descent_kernel.py`.
"""

from lmlab import Context, TrainingData
from lmlab_plugins.representations.negative_sampling import NegativeSampling, TokenVectors


class Cbow(NegativeSampling):
    """Token vectors whose mean over a window predicts the token in its centre."""

    def fit(self, data: TrainingData, context: Context) -> TokenVectors:
        vectors, facts = self.learn(data, context, skipgram=False)
        return TokenVectors(vectors.copy(), facts)
