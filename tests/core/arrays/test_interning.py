import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmlab import Strings
from lmlab.arrays import Interner, interning

# Few letters and long runs, so that strings share their beginnings and their ends.
strings = st.lists(st.lists(st.sampled_from([b"\0", b"a", b"a" * 6]), max_size=7).map(b"".join))


@pytest.mark.parametrize("colliding", [False, True])
@given(batches=st.lists(strings, max_size=3), asked=strings)
def test_ids_are_those_of_a_dict(colliding, batches, asked):
    interner, ids, hashed = Interner(), {}, interning._heads_and_tags
    with pytest.MonkeyPatch.context() as patch:
        if colliding:
            patch.setattr(interning, "_heads_and_tags", lambda *a: (hashed(*a), a[-1].fill(7)))
        for batch in batches:
            expected = [ids.setdefault(item, len(ids)) for item in batch]
            assert interner.add(Strings.of(batch)).tolist() == expected
        assert interner.find(Strings.of(asked)).tolist() == [ids.get(item, -1) for item in asked]
    assert list(interner.strings()) == list(ids)


def test_a_span_is_the_same_string_whatever_surrounds_it():
    data, interner = np.frombuffer(b"abcdefghij-abcdefghij", np.uint8), Interner()
    for length in range(11):
        starts = np.array([10 - length, 21 - length])
        assert interner.spans(data, starts, starts + length, add=True).tolist() == [length] * 2
