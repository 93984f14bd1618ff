from hypothesis import given
from hypothesis import strategies as st

from ghostline_lsp.context.tokens import attachment_tokens, fit
from ghostline_lsp.messages import Attachment

RUNS = st.lists(st.tuples(st.sampled_from(["a", "é", "🦆", "\n"]), st.integers(0, 2_000)), max_size=3)
TEXTS = RUNS.map(lambda runs: "".join(piece * count for piece, count in runs))


@given(st.lists(TEXTS, max_size=3), st.integers(0, 1_500))
def test_what_is_fitted_never_exceeds_the_budget(texts, budget):
    attachments = [Attachment("file", text, "a.py") for text in texts]
    fitted = fit(attachments, budget)
    assert attachment_tokens(fitted) <= budget
    assert (fitted == attachments) == (attachment_tokens(attachments) <= budget)
