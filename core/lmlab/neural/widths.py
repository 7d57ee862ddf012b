"""Choosing the widths that the user left out: for a budget, or in proportion to those given."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache

from lmlab.components.component import methods
from lmlab.neural.options import NetworkOptions

_LARGEST = 1 << 20


def unset(options: NetworkOptions) -> list[str]:
    return [name for name in methods(options).widths(1) if getattr(options, name) is None]


def given(options: NetworkOptions) -> list[str]:
    return [name for name in methods(options).widths(1) if getattr(options, name) is not None]


def in_proportion(options: NetworkOptions) -> NetworkOptions:
    """The unset widths are those of the smallest network that has the first given one."""
    if not unset(options):
        return options
    name, widths = given(options)[0], methods(options).widths
    size = 1 + bisect_left(
        range(1, _LARGEST), getattr(options, name), key=lambda s: widths(s)[name]
    )
    return options.with_defaults(widths(size))


def for_budget(
    options: NetworkOptions, cost: Callable[[NetworkOptions], float], budget: float
) -> NetworkOptions:
    """The unset widths whose `cost` is nearest to the budget."""

    def sized(size: int) -> NetworkOptions:
        return options.with_defaults(methods(options).widths(size))

    last = unset(options)[-1]
    coarse = sized(_nearest(lambda size: cost(sized(size)), budget, 64))

    def tuned(width: int) -> NetworkOptions:
        return coarse.model_copy(update={last: width})

    return tuned(_nearest(lambda width: cost(tuned(width)), budget, getattr(coarse, last)))


def _nearest(cost: Callable[[int], float], budget: float, guess: int) -> int:
    """The whole number from 1 up whose cost is nearest. Costs must not fall as it grows."""
    cost, high = cache(cost), guess
    while cost(high) < budget and high < _LARGEST:
        high *= 2
    above = 1 + bisect_left(range(1, high), budget, key=cost)
    return min(max(above - 1, 1), above, key=lambda number: abs(cost(number) - budget))
