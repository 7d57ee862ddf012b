"""From the options that the user gave to those of one fit, with every default settled."""

from lmlab.arrays.kernels import Array
from lmlab.base.errors import InputError
from lmlab.components.models import TrainingData
from lmlab.neural import widths
from lmlab.neural.clusters import Clusters
from lmlab.neural.costs import Costs
from lmlab.neural.memory import refuse_beyond
from lmlab.neural.options import NetworkOptions

_MISS = 0.1  # by how much the nearest network may miss a budget that the user gave


def sized(
    model: NetworkOptions, data: TrainingData, clusters: Clusters, counts: Array, memory: int
) -> tuple[NetworkOptions, Costs]:
    model = model.for_text(data.train_characters, len(data.train.ids), len(data.train))
    costs = Costs(model, data.train, clusters, counts, memory)
    if budget := model.parameters or model.flops:
        refuse_beyond(memory, model.parameters or 0)
        name, cost = ("flops", costs.flops) if model.flops else ("parameters", costs.parameters)
        model = widths.for_budget(model, cost, budget)
        if abs((nearest := cost(model)) / budget - 1) > _MISS:
            raise InputError(
                f"{name}={budget:,} can't be met with this vocabulary and these options; "
                f"the nearest network has {nearest:,}"
            )
    elif widths.given(model):
        model = widths.in_proportion(model)
    elif widths.unset(model):
        model = widths.for_budget(model, costs.flops, model.default_flops(data.train_characters))
    refuse_beyond(memory, costs.parameters(model))
    return model, costs
