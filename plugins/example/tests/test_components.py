from lmlab.testing import assert_conforms


def test_the_tokenizers_and_the_model_keep_their_promises():
    assert_conforms("morfessor", "dice-bpe", "gru:epochs=1")


def test_a_model_that_ignores_order_ties_on_every_line():
    assert_conforms("word-order", expected={"accuracy": 0.5, "ties": 1})
