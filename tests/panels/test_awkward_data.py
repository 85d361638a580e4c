"""Every card draws itself or says why it cannot, whatever the data."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from kdash.ui.dashboard import TABS
from tests.panels.opening import cards, message, opened, settled
from tests.support import b3, blobs

rng = np.random.default_rng(0)
X, GROUPS = b3()
ONE_CLUSTER = {
    "Silhouette",
    "Consensus · k-means",
    "At the k in focus",
    "Do the algorithms agree?",
    "Does each cluster come back?",
    "What sets each cluster apart",
    "Who is in each",
}
NO_COLUMNS = {"What sets each cluster apart", "Distributions"}
# These are empty for ordinary reasons: nothing pinned, no annotation, no row in doubt.
OPTIONAL = {"Side by side", "Annotations", "Against known classes", "Rows that keep changing sides"}
OPTIONAL |= {"Do your clusters hold?", "Label new rows"}  # they wait for an upload


def mixed():
    kinds = np.array(["a", "b", None], dtype=object)[GROUPS]
    table = pd.DataFrame({"x": X[:, 0], "kind": kinds, "flag": GROUPS == 1, "note": GROUPS % 2})
    return table.assign(x=table["x"].mask(rng.random(150) < 0.05))


def blocks():
    active = np.kron(np.eye(3), np.ones((20, 40)))
    return sparse.csr_array(active * (rng.random(active.shape) < 0.5))


CASES = {
    "one cluster": (X, {}, 1, ONE_CLUSTER),
    "thirty clusters": (blobs(rng.uniform(0, 300, (30, 2)), 8)[0], {"k_max": 30}, 30, set()),
    "one column": (blobs([[0], [8]])[0], {}, 2, set()),
    "1,000 columns": (blobs(rng.normal(size=(3, 1000)), 12)[0], {}, 3, set()),
    "noise": (np.vstack([X, [[200, 200], [np.nan] * 2]]), {"algorithms": "hdbscan"}, 3, None),
    "Gower": (mixed(), {"metric": "gower", "columns": ["x", "kind", "flag"]}, 3, set()),
    "distances": (cdist(X, X, "cityblock")[::2, ::2], {"metric": "precomputed"}, 3, NO_COLUMNS),
    "sparse": (blocks(), {}, 3, set()),
    "sampled": (blobs([(0, 0), (9, 9)], 2000)[0], {"max_rows": 100}, 2, set()),
    "segments": (np.exp(X / 4) * rng.lognormal(size=X.shape), {"segments": True}, 3, set()),
    "equal rows": (np.ones((6, 2)), {}, 1, None),
    "three rows": (X[::50], {}, 2, None),
}


@pytest.mark.parametrize("case", CASES)
def test_every_card_draws_or_gives_a_reason(case):
    data, options, k, excused = CASES[case]
    state = settled(data, **options)
    state.k = k
    assert state.k == k
    messages = {}
    for title in TABS:
        tab = opened(state, title)
        messages |= {name: text for name, card in cards(tab).items() if (text := message(card))}
        assert not any(card.busy for card in cards(tab).values())
        tab.close()
    assert [m for m in messages.values() if "failed" in m.lower() or "Computing" in m] == []
    if excused is not None:
        assert messages.keys() - OPTIONAL == excused, messages
