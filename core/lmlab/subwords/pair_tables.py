"""The tables inside `MergeLoop`.

Each symbol of each pre-token has a place, which is linked to its neighbours and names the pair
that begins there. The last symbol pairs with `END`. Each pair has its count, and a list of the
places where it began at some time. So a merge touches only the places where it applies.

`state` is the tuple (sizes, places, pairs, slots, symbols, lists, changes, heap). A kernel that
lacks room changes nothing more, and says in `sizes.needed` how many places it was about to change.
"""

from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array, inlined_kernel, lean_kernel, prefetch
from lmlab.data.tokens import END
from lmlab.subwords.containers import heap_push, pair_key, spread

NO_FLOOR = np.iinfo(np.int64).max

SIZES = np.dtype(
    [
        *((used, np.int64) for used in ("pairs", "lists", "changes", "heap")),
        ("needed", np.int64),
        ("tokens", np.int64),
        ("floor", np.int64),  # a pair with a lower count need not be in the heap
    ]
)
PLACE = np.dtype(
    [("pair", np.int32), ("before", np.int32), ("after", np.int32), ("count", np.uint32)]
)
PAIR = np.dtype(
    [
        ("count", np.int64),
        ("left", np.int32),
        ("right", np.int32),
        ("places", np.int32),  # where the newest part of its list begins
        ("new_places", np.int32),  # how many of `changes` are its own
        ("same_left", np.int32),  # the next older pair with this left symbol
        ("same_right", np.int32),
    ]
)
SYMBOL = np.dtype(
    [("count", np.int64), ("width", np.int64), ("as_left", np.int32), ("as_right", np.int32)]
)
# Pair 0 is no pair, and so are the place -1 and the part 0. A part of a list is the start of the
# next older part, a length, and so many places.
AHEAD = 8


@inlined_kernel
def slot_of(pairs: Array, slots: Array, left: int, right: int) -> Any:
    """Where the hash table has this pair, or would have it."""
    mask = np.uint64(len(slots) - 1)
    slot = spread(pair_key(left, right)) & mask
    while slots[slot]:
        pair = pairs[np.uint64(slots[slot])]
        if pair.left == left and pair.right == right:
            break
        slot = (slot + np.uint64(1)) & mask
    return slot


@lean_kernel
def rehash(pairs: Array, slots: Array) -> None:
    mask = np.uint64(len(slots) - 1)
    for index in range(1, len(pairs)):
        ahead = pairs[min(index + 2 * AHEAD, len(pairs) - 1)]
        prefetch(slots, spread(pair_key(ahead.left, ahead.right)) & mask)
        slot = spread(pair_key(pairs[index].left, pairs[index].right)) & mask
        while slots[slot]:
            slot = (slot + np.uint64(1)) & mask
        slots[slot] = index


@inlined_kernel
def begin_pair(state: Any, at: int, left: int, right: int) -> None:
    """From now on, this pair begins at the place `at`."""
    sizes, places, pairs, slots, symbols, _, changes, _ = state
    size, place, slot = sizes[0], places[np.uint64(at)], slot_of(pairs, slots, left, right)
    if not slots[slot]:
        slots[slot], pair = size.pairs, pairs[size.pairs]
        pair.left, pair.right = left, right
        pair.same_left, symbols[left].as_left = symbols[left].as_left, size.pairs
        pair.same_right, symbols[right].as_right = symbols[right].as_right, size.pairs
        size.pairs += 1
    place.pair, pair = slots[slot], pairs[np.uint64(slots[slot])]
    pair.count += place.count
    pair.new_places += 1
    changes[size.changes, 0], changes[size.changes, 1] = at, place.pair
    size.changes += 1


@inlined_kernel
def end_pair(places: Array, pairs: Array, at: int) -> Any:
    """Take the pair that begins at the place `at` out of the counts, and return it."""
    place = places[np.uint64(at)]
    pair = pairs[np.uint64(place.pair)]
    pair.count -= place.count
    place.pair = 0
    return pair


@lean_kernel
def list_changes(state: Any) -> None:
    """Add the changed places to their pairs' lists, side by side, and queue those pairs."""
    sizes, _, pairs, _, _, lists, changes, heap = state
    size = sizes[0]
    for change in range(size.changes):
        prefetch(pairs, changes[min(change + 2 * AHEAD, size.changes - 1), 1])
        pair = pairs[np.uint64(changes[change, 1])]
        if pair.new_places:
            lists[size.lists], lists[size.lists + 1], pair.places = pair.places, 0, size.lists
            size.lists += 2 + pair.new_places
            pair.new_places = 0
            if pair.count >= size.floor and pair.right != END:
                size.heap = heap_push(heap, size.heap, pair.count, pair_key(pair.left, pair.right))
        part = np.uint64(pair.places + 1)
        lists[part] += 1
        lists[part + np.uint64(lists[part])] = changes[change, 0]
    size.changes = 0


@lean_kernel
def has_room(state: Any, changing: int, new_pairs: int) -> bool:
    sizes, _, pairs, _, _, lists, changes, heap = state
    size = sizes[0]
    fits = changing <= len(changes) and size.lists + 3 * changing <= len(lists)
    fits &= size.pairs + new_pairs <= len(pairs) and size.heap + new_pairs <= len(heap)
    size.needed = 0 if fits else changing
    return fits


@lean_kernel
def listed(pairs: Array, lists: Array, pair: int) -> int:
    total, part = 0, pairs[pair].places
    while part:
        total += lists[part + 1]
        part = lists[part]
    return total


@lean_kernel
def add(state: Any, ids: Array, offsets: Array, counts: Array, start: int, stop: int) -> bool:
    """Give places to `ids[start:stop]`, if there is room. Row i occurs `counts[i]` times."""
    sizes, places, pairs, slots, symbols, _, _, _ = state
    if not has_room(state, stop - start, stop - start):
        return False
    row, mask = np.searchsorted(offsets, start, "right") - 1, np.uint64(len(slots) - 1)
    for at in range(start, stop):
        if at + 2 * AHEAD + 1 < stop:
            prefetch(slots, spread(pair_key(ids[at + 2 * AHEAD], ids[at + 2 * AHEAD + 1])) & mask)
            prefetch(pairs, slots[spread(pair_key(ids[at + AHEAD], ids[at + AHEAD + 1])) & mask])
        while offsets[row + 1] <= at:
            row += 1
        place, is_last = places[at], at + 1 == offsets[row + 1]
        place.before = -1 if at == offsets[row] else at - 1
        place.after = -1 if is_last else at + 1
        place.count = counts[row]
        symbols[ids[at]].count += counts[row]
        sizes[0].tokens += counts[row]
        begin_pair(state, at, ids[at], END if is_last else ids[at + 1])
    list_changes(state)
    return True
