"""Skip-gram (Mikolov et al. 2013): the centre predicts each token of its context.

    loss = Σⱼ [−log σ(u(xₜ₊ⱼ) · v(xₜ)) − Σ log σ(−u(negative) · v(xₜ))] for 0 < |j| ≤ window

A token's vector is v. The loop is in `descent_kernel.py`.
"""

from pydantic import Field

from lmlab import Context, TrainingData
from lmlab_plugins.representations.negative_sampling import NegativeSampling, TokenVectors


class Skipgram(NegativeSampling):
    """Token vectors that predict the tokens around them."""

    lr: float = Field(0.025, gt=0, description="The learning rate at the start.")

    def fit(self, data: TrainingData, context: Context) -> TokenVectors:
        vectors, facts = self.learn(data, context, skipgram=True)
        return TokenVectors(vectors.copy(), facts)
