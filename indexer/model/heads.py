"""The columns of the encoder's output. Every head is linear per token, so a span's value is its tokens' mean."""

from typing import Any

import numpy as np

TAG = slice(0, 4)  # only words that name a particular happening are tagged
OUTSIDE, BEGIN, INSIDE, PARTICLE = range(4)

ROLE = slice(4, 8)
NO_ROLE, PARTICIPANT, PLACE, TIME = range(4)

FUTURE = 8
UNCERTAIN = 9
SEPARABLE = 10  # the verb's particle comes later in the sentence
MAIN = slice(11, 14)  # one logit for each of: the title, the first sentence, the rest
SENTIMENT = slice(14, 17)
SENTIMENTS = ("neutral", "positive", "negative")

EVENT = slice(17, 81)  # close for mentions of one event
KIND = slice(81, 145)  # close for words that can name the same happening, in any language
MEANING = slice(145, 273)  # the full encoder's token states, most telling dimensions first

# A trigger attends to its own who, where and when: by what a word is, and by how far away it stands.
ARGUMENTS = ("who", "where", "when")
WHO, WHERE, WHEN = range(3)
QUERY, KEY, REACH = slice(273, 321), slice(321, 369), slice(369, 411)
_REACH_EDGES = np.array([-15, -8, -5, -3, -2, -1, 0, 2, 3, 4, 6, 9, 16])
WIDTH = 411


def attachment_logits(triggers: Any, owners: np.ndarray, words: Any, rows: np.ndarray, offsets: np.ndarray) -> Any:
    """A logit for each of ARGUMENTS, for pairs of a trigger and a word `offsets` after it. Takes NumPy or torch."""
    roles = len(ARGUMENTS)
    products = triggers[:, QUERY][owners] * words[:, KEY][rows]
    affinity = products.reshape(len(rows), roles, (KEY.stop - KEY.start) // roles).sum(2)
    reach = triggers[:, REACH].reshape(len(triggers), len(_REACH_EDGES) + 1, roles)
    return affinity / 4 + reach[owners, np.searchsorted(_REACH_EDGES, offsets, side="right")] - 3
