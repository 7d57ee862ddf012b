"""The steps of `MergeLoop`, on the `state` that `pair_tables` describes."""

from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array, lean_kernel, prefetch
from lmlab.data.tokens import END
from lmlab.subwords.containers import heap_pop, heap_push, pair_key
from lmlab.subwords.pair_tables import (
    AHEAD,
    NO_FLOOR,
    begin_pair,
    end_pair,
    has_room,
    list_changes,
    listed,
    slot_of,
)

MERGE, SPLIT = 0, 1


@lean_kernel
def _merge(state: Any, left: int, right: int, merged: int) -> int:
    _, places, pairs, slots, symbols, lists, _, _ = state
    pair, total = slots[slot_of(pairs, slots, left, right)], 0
    changing = 2 * listed(pairs, lists, pair)
    if not has_room(state, changing, min(changing, 2 * len(symbols))):
        return 0
    part, pairs[pair].places = pairs[pair].places, 0
    while part:
        first, last = part + 2, part + 1 + lists[part + 1]
        for entry in range(first, min(first + AHEAD, last + 1)):
            prefetch(places, lists[entry])
        for entry in range(first, last + 1):
            prefetch(places, lists[min(entry + AHEAD, last)] - 1)
            prefetch(places, lists[min(entry + AHEAD, last)] + 2)
            soon = places[np.uint64(lists[min(entry + AHEAD // 2, last)])]
            prefetch(pairs, places[np.uint64(max(soon.before, 0))].pair)
            prefetch(pairs, places[np.uint64(max(soon.after, 0))].pair)
            at = lists[entry]
            # In a run such as aaa, merging goes from the left.
            while left == right and places[at].pair == pair:
                if places[at].before < 0 or places[places[at].before].pair != pair:
                    break
                at = places[at].before
            while at >= 0 and places[np.uint64(at)].pair == pair:
                place = places[np.uint64(at)]
                second = place.after
                total += place.count
                end_pair(places, pairs, at)
                following = end_pair(places, pairs, second).right
                place.after = places[np.uint64(second)].after
                if place.after >= 0:
                    places[np.uint64(place.after)].before = at
                if place.before >= 0:
                    preceding = end_pair(places, pairs, place.before).left
                    begin_pair(state, place.before, preceding, merged)
                begin_pair(state, at, merged, following)
                at = place.after
        part = lists[part]
    list_changes(state)
    return total


@lean_kernel
def _split(state: Any, left: int, right: int, merged: int) -> int:
    _, places, pairs, _, symbols, lists, _, _ = state
    pair, changing, total = symbols[merged].as_left, 0, 0
    while pair:
        changing += 3 * listed(pairs, lists, pair)
        pair = pairs[pair].same_left
    if not has_room(state, changing, min(changing, 3 * len(symbols))):
        return 0
    found, size = lists[len(lists) - changing // 3 :], 0  # free until the changes are listed
    pair = symbols[merged].as_left
    while pair:
        part, pairs[pair].places = pairs[pair].places, 0
        while part:
            for entry in range(part + 2, part + 2 + lists[part + 1]):
                found[size] = lists[entry]
                size += 1
            part = lists[part]
        pair = pairs[pair].same_left
    for at in found[:size]:
        place, second = places[at], at + symbols[left].width
        if pairs[place.pair].left != merged:
            continue
        total += place.count
        following = end_pair(places, pairs, at).right
        places[second].before, places[second].after = at, place.after
        if place.after >= 0:
            places[place.after].before = second
        place.after = second
        if place.before >= 0:
            begin_pair(state, place.before, end_pair(places, pairs, place.before).left, left)
        begin_pair(state, at, left, right)
        begin_pair(state, second, right, following)
    list_changes(state)
    return total


@lean_kernel
def step(state: Any, kind: int, left: int, right: int, merged: int) -> int:
    """Merge or split everywhere, and return in how many occurrences; -1 for lack of room."""
    size, symbols = state[0][0], state[4]
    symbols[merged].width = symbols[left].width + symbols[right].width
    if kind == MERGE:
        gained = _merge(state, left, right, merged)
    else:
        gained = -_split(state, left, right, merged)
    symbols[merged].count += gained
    symbols[left].count -= gained
    symbols[right].count -= gained
    size.tokens -= gained
    return -1 if size.needed else abs(gained)


@lean_kernel
def replay(state: Any, steps: Array, start: int, stop: int) -> int:
    """Take these rows of (kind, left, right, merged), and return the first that wasn't taken."""
    for row in range(start, stop):
        if step(state, steps[row, 0], steps[row, 1], steps[row, 2], steps[row, 3]) < 0:
            return row
    return stop


@lean_kernel
def pop_most_frequent(state: Any) -> tuple[int, int, int]:
    """Its symbols and its count, which is 0 if no pair is left. The lowest symbols win a tie."""
    sizes, _, pairs, slots, _, _, _, heap = state
    size = sizes[0]
    while size.heap or size.floor > 1:
        if not size.heap:
            _lower_floor(size, pairs[: size.pairs], heap)
            continue
        queued, key = heap[0, 0], heap[0, 1]
        size.heap = heap_pop(heap, size.heap)
        left, right = key >> 32, key & 0xFFFFFFFF
        count = pairs[slots[slot_of(pairs, slots, left, right)]].count
        if count == queued:
            return left, right, count
        if size.floor <= count < queued:  # a count that has risen was queued again then
            size.heap = heap_push(heap, size.heap, count, key)
    return 0, 0, 0


@lean_kernel
def _lower_floor(size: Any, pairs: Array, heap: Array) -> None:
    """Most pairs are too rare ever to be merged. Leaving them out keeps the heap in the cache."""
    old = top = size.floor
    if old == NO_FLOOR:
        top = 0
        for pair in pairs:
            top = max(top, pair.count)
    size.floor = max(top // 8 if top > 64 else top // 2, 1)
    for pair in pairs:
        if size.floor <= pair.count < old and pair.right != END:
            size.heap = heap_push(heap, size.heap, pair.count, pair_key(pair.left, pair.right))


@lean_kernel
def merge_most_frequent(state: Any, steps: Array, start: int, stop: int, symbol: int) -> int:
    """Fill these rows of `steps` with merges that make the symbols from `symbol` on. Returns the
    first row that isn't filled."""
    for row in range(start, stop):
        left, right, count = pop_most_frequent(state)
        if not count:
            return row
        merged = symbol + row - start
        if step(state, MERGE, left, right, merged) < 0:
            size = state[0][0]
            size.heap = heap_push(state[7], size.heap, count, pair_key(left, right))
            return row
        steps[row, 0], steps[row, 1], steps[row, 2], steps[row, 3] = MERGE, left, right, merged
    return stop
