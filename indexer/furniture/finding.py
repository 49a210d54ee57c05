"""Finds the furniture of new articles among the latest ones, and the earlier articles that turn out to have it too."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from indexer.batches import Place
from indexer.furniture.page import Page
from indexer.furniture.places import places_of
from indexer.furniture.repetition import LONGEST_NOTICE, WITNESSES, Witnesses
from storage.furniture import LATEST, OLDEST, PER_SITE
from storage.tokenizer import tokens

_MOST_WITNESSES = 8
_MUCH = 0.3
_LEAST_NOTICE = 40
_LEAST_LINK = 5  # words of a headline


@dataclass(slots=True, frozen=True)
class Trace:
    """What is remembered of an article: hashes, as the bytes of int64s."""

    article_id: int
    site: int
    headline: int
    marks: bytes
    repeated: bytes = b""  # those of `marks` that were found to be furniture

    @classmethod
    def of(cls, article_id: int, page: Page) -> "Trace":
        headline = page.headline_mark if len(tokens(page.headline)) >= _LEAST_LINK else 0
        return cls(article_id, page.site, headline, _packed(page.marks))

    @property
    def has_side_marks(self) -> bool:
        return int.from_bytes(self.marks[:8], "little", signed=True) < 0


@dataclass(slots=True, frozen=True)
class Finding:
    trace: Trace
    places: tuple[Place, ...]


Load = Callable[[Collection[int]], Mapping[int, Page]]


def find_furniture(pages: Mapping[int, Page], earlier: Iterable[Trace], load: Load) -> dict[int, Finding]:
    """For the new `pages`, and for earlier articles in which they reveal some. `load` gives those by their ids."""
    return _Search(pages, earlier, load).findings()


class _Search:
    def __init__(self, pages: Mapping[int, Page], earlier: Iterable[Trace], load: Load) -> None:
        self._new, self._pages, self._load = pages, dict(pages), load
        new = [Trace.of(*each) for each in pages.items()]
        recent = [trace for trace in _recent(earlier, new) if trace.article_id not in pages]
        self._traces = {trace.article_id: trace for trace in sorted(recent + new, key=lambda trace: trace.article_id)}
        self._of_site = Counter(trace.site for trace in self._traces.values())
        self._signed = Counter(trace.site for trace in self._traces.values() if trace.has_side_marks)
        self._headlines: dict[tuple[int, int], int] = {}
        self._known: set[tuple[int, int]] = set()
        for trace in self._traces.values():
            self._headlines[trace.site, trace.headline] = trace.article_id
            if trace.repeated:
                self._known.update((trace.site, mark) for mark in _unpacked(trace.repeated).tolist())
        self._holders = _holders(list(self._traces.values()), [mark for page in pages.values() for mark in page.marks])
        self._witnesses: dict[tuple[int, ...], Witnesses] = {}
        self._verdicts: dict[tuple[int, tuple[int, ...], int], bool] = {}
        self._repeated: dict[int, set[int]] = {article_id: set() for article_id in pages}

    def findings(self) -> dict[int, Finding]:
        for article_id, page in self._new.items():
            self._examine(article_id, page)
        findings = {}
        self._fetch(self._repeated)
        for article_id, marks in self._repeated.items():
            trace, page = self._traces[article_id], self._pages[article_id]
            marks |= {mark for mark in page.marks if (trace.site, mark) in self._known}
            links = {mark for mark in page.marks if self._headlines.get((trace.site, mark), article_id) != article_id}
            places = places_of(page, marks, links)
            findings[article_id] = Finding(replace(trace, repeated=_packed(sorted(marks))), places)
        return findings

    def _examine(self, article_id: int, page: Page) -> None:
        sizes = {passage.mark: len(passage.text) for passage in page.passages}
        shared: dict[int, int] = defaultdict(int)  # characters, with each other article
        for mark in sizes.keys() & self._holders.keys():
            for other in self._holders[mark]:
                shared[other] += sizes[mark]
        total = sum(sizes.values())
        for mark in page.marks:
            if mark not in self._holders or (page.site, mark) in self._known:
                continue
            holders = self._holders[mark]
            own = [other for other in holders if self._traces[other].site == page.site]
            if mark < 0:  # an aggregator's items may not say whose they are
                self._judge(mark, holders, 2, page)
            elif len(own) < WITNESSES or not self._judge(mark, own, WITNESSES, page):
                least = max(_MUCH * total, _LEAST_NOTICE)
                alike = [other for other in holders if other == article_id or least <= shared[other] <= LONGEST_NOTICE]
                if len(alike) > 1 and len(own) < WITNESSES:
                    self._judge(mark, alike, 2, page)

    def _judge(self, mark: int, holders: list[int], needed: int, page: Page) -> bool:
        key = mark, tuple(holders), needed
        if key not in self._verdicts:
            step = -(-len(holders) // _MOST_WITNESSES)
            chosen = tuple(holders[::-step])
            if chosen not in self._witnesses:
                self._fetch(chosen)
                own = sum(self._traces[other].site == page.site for other in holders)
                pages = [self._pages[other] for other in chosen]
                self._witnesses[chosen] = Witnesses(pages, own / self._of_site[page.site])
            witnesses = self._witnesses[chosen]
            if mark < 0:
                is_custom = not page.site or 2 * self._signed[page.site] >= self._of_site[page.site]
                self._verdicts[key] = witnesses.agree_on_name(mark, is_custom=is_custom)
            else:
                self._verdicts[key] = witnesses.agree_on_passage(mark, needed)
            if self._verdicts[key]:
                for other in holders:
                    if (self._traces[other].site, mark) not in self._known:
                        self._repeated.setdefault(other, set()).add(mark)
        return self._verdicts[key]

    def _fetch(self, article_ids: Iterable[int]) -> None:
        if missing := [article_id for article_id in article_ids if article_id not in self._pages]:
            self._pages.update(self._load(missing))


def _recent(earlier: Iterable[Trace], new: list[Trace]) -> list[Trace]:
    """Just those that are sure to be stored, so that it makes no difference which are committed yet."""
    traces = sorted(earlier, key=lambda trace: -trace.article_id)
    room = {trace.site: PER_SITE for trace in new}
    recent = []
    for trace in traces:
        age = traces[0].article_id - trace.article_id
        if age < LATEST or (age < OLDEST and room.get(trace.site, 0) > 0):
            recent.append(trace)
            room[trace.site] = room.get(trace.site, 0) - 1
    return recent


def _holders(traces: list[Trace], wanted: list[int]) -> dict[int, list[int]]:
    """The articles that have each of the wanted marks, for those that several have."""
    marks = _unpacked(b"".join(trace.marks for trace in traces))
    owners = np.repeat([trace.article_id for trace in traces], [len(trace.marks) // 8 for trace in traces])
    chosen = np.isin(marks, wanted)
    holders = defaultdict(list)
    for mark, article_id in zip(marks[chosen].tolist(), owners[chosen].tolist(), strict=True):
        holders[mark].append(article_id)
    return {mark: found for mark, found in holders.items() if len(found) > 1}


def _packed(marks: list[int]) -> bytes:
    return np.array(marks, "<i8").tobytes()


def _unpacked(marks: bytes) -> np.ndarray:
    return np.frombuffer(marks, "<i8")
