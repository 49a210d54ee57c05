"""The end-to-end paper's three ways to thin out detected events."""

from collections.abc import Callable, Iterable

from jobs.research.detectors.detection import BACKGROUND, Detection

_SPEECH = frozenset(
    """
    add admit announce answer argue ask assert claim comment confirm declare deny explain insist mention note recall
    remark reply report say speak state stress suggest tell warn write
    aankondigen antwoorden beamen benadrukken berichten bevestigen beweren meedelen melden ontkennen opmerken reageren
    schrijven spreken stellen toegeven toelichten toevoegen uitleggen verklaren vertellen vragen waarschuwen zeggen
    """.split()  # noqa: SIM905
)
STRATEGIES: dict[str, Callable[[Detection], bool]] = {
    "single-token": lambda found: found.words == 1,
    "speech": lambda found: found.lemma in _SPEECH,
    "background": lambda found: found.prominence == BACKGROUND,
}


def pruned(detections: list[list[Detection]], strategies: Iterable[str]) -> list[list[Detection]]:
    tests = [STRATEGIES[name] for name in strategies]
    return [[found for found in own if not any(test(found) for test in tests)] for own in detections]
