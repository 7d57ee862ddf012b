"""The promises that every component makes, as checks for `lmlab check` and for pytest.

def test_it_keeps_its_promises():
    lmlab.testing.assert_conforms("my-tokenizer:size=500")
"""

from lmlab.testing.promise import Verdict
from lmlab.testing.suite import assert_conforms, check
from lmlab.testing.uniform import uniform_model

__all__ = ["Verdict", "assert_conforms", "check", "uniform_model"]
