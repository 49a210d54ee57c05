"""Whether a passage that several articles share is their site's furniture, or news that they have in common."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from indexer.furniture.page import Page, Passage
from storage.tokenizer import tokens

# So many unrelated articles must have it. Two are enough for a site's name, or for much of a short text.
WITNESSES = 3
# In characters. More that two articles share makes one a copy or an update of the other.
LONGEST_NOTICE = 1200
_SAME_SUBJECT = 0.2
_MOST_FIGURES = 0.15
_ABOUT = 0.3
_LONGEST_STOCK_PHRASE = 60
_PARAGRAPH = 10  # sentences
# Shares of a site's articles. No figures or stock phrases of the news are everywhere.
_OFTEN, _EVERYWHERE = 0.2, 0.5

Terms = set[int | str]


class Witnesses:
    """Articles that have a passage in common."""

    def __init__(self, pages: Sequence[Page], share_of_site: float) -> None:
        self._pages, self._share_of_site = pages, share_of_site
        counts = Counter(mark for page in pages for mark in page.marks)
        self._shared = {mark for mark, count in counts.items() if count > 1}
        self._common = {mark for mark, count in counts.items() if count == len(pages)}

    def agree_on_name(self, mark: int, *, is_custom: bool) -> bool:
        """For what stands beside a headline. It `is_custom` if most of the site's headlines have something there.

        With a dash, it may be the place or the speaker: "Valdora - Bridge falls", "Bridge was unsafe - Ames".
        """
        page = self._pages[0]
        place = next(place for place, own in page.side_marks.items() if own == mark)
        part, is_before = page.parts[place], place < page.main
        gap = (
            page.title[part.end : page.parts[place + 1].start]
            if is_before
            else page.title[page.parts[place - 1].end : part.start]
        )
        if gap.strip() not in ("|", "｜"):
            if is_before:
                return self._is_everywhere and self._stories(self._headlines) > WITNESSES
            speaks = sum(part.text in each.own_text(self._shared, only_prose=True) for each in self._pages)
            if not is_custom or (2 * speaks > len(self._pages) and not self._is_everywhere):
                return False
        # "Ajax - PSV" and "M 4.5 - Valdora" have no headline without it.
        headlines = [terms for terms in self._headlines if len(terms) >= 2]
        return not has_figures(part.text) and self._stories(headlines) >= WITNESSES - part.looks_like_a_name

    def agree_on_passage(self, mark: int, needed: int) -> bool:
        found = [page.passages[page.place_of[mark]] for page in self._pages]
        first, page = found[0], self._pages[0]
        if self._are_copies or (has_figures(first.text) and not self._is_everywhere):
            return False
        foreign = [not is_about(*pair) for pair in zip(found, self._pages, strict=True)]
        if first.is_prose:
            if self._is_background(first) or (self._is_stock_phrase(found) and not self._is_everywhere):
                return False
            terms = page.terms(first.text)
            foreign = [is_so and len(terms & own) < 2 for is_so, own in zip(foreign, self._subjects, strict=True)]
        subjects = [subject for subject, is_so in zip(self._subjects, foreign, strict=True) if is_so]
        return 2 * len(subjects) > len(self._pages) and self._stories(subjects) >= needed

    @property
    def _is_everywhere(self) -> bool:
        return self._share_of_site >= _EVERYWHERE and len(self._pages) >= 2 * WITNESSES

    @cached_property
    def _are_copies(self) -> bool:
        """What they all have is most of one's text, and opens with its news or is too long for a notice."""
        for page in self._pages:
            prose = [passage for passage in page.passages if passage.is_prose] or page.passages
            common = [passage.text for passage in prose if passage.mark in self._common]
            size = sum(map(len, common))
            if 2 * size > sum(len(passage.text) for passage in prose):
                opening = page.terms(" ".join(common[:2])) if prose[0].mark in self._common else set()
                if size > 2 * LONGEST_NOTICE or len(opening & page.terms(page.headline)) >= 2:
                    return True
        return False

    def _is_background(self, passage: Passage) -> bool:
        """The prose that they all share around it has a word of most of their subjects, or a name of their texts."""
        page = self._pages[0]
        words = " ".join(each.text for each in self._prose_around(page, passage))
        terms, names = page.terms(words), page.named_terms(words)
        uses = Counter(term for subject in self._subjects for term in subject & terms)
        if names:
            uses |= Counter(term for own in self._own_names for term in own & names)
        return any(2 * count > len(self._pages) for count in uses.values())

    def _prose_around(self, page: Page, passage: Passage) -> list[Passage]:
        place = page.place_of[passage.mark]
        near = page.passages[max(place - _PARAGRAPH, 0) : place + _PARAGRAPH]
        return [each for each in near if each.line == passage.line and each.is_prose and each.mark in self._common]

    def _is_stock_phrase(self, found: list[Passage]) -> bool:
        """Such as "No one was hurt": it stands alone among an article's own sentences, or ends a few articles."""
        may_end = len(found[0].text) <= _LONGEST_STOCK_PHRASE and self._share_of_site < _OFTEN
        alone = 0
        for passage, page in zip(found, self._pages, strict=True):
            place = page.place_of[passage.mark]
            around = page.passages[max(place - 1, 0) : place + 2]
            alone += len(around) >= 3 - may_end and sum(each.mark in self._common for each in around) == 1
        return 2 * alone > len(found)

    @cached_property
    def _subjects(self) -> list[Terms]:
        return [page.subject(self._shared) for page in self._pages]

    @cached_property
    def _own_names(self) -> list[Terms]:
        return [page.named_terms(f"{page.headline} {page.own_text(self._shared)}") for page in self._pages]

    @cached_property
    def _headlines(self) -> list[Terms]:
        return [page.terms(page.headline) for page in self._pages]

    @staticmethod
    def _stories(subjects: list[Terms]) -> int:
        """How many of them have nothing to do with each other."""
        apart: list[Terms] = []
        for subject in filter(None, subjects):
            if all(len(subject & other) < _SAME_SUBJECT * min(len(subject), len(other)) for other in apart):
                apart.append(subject)
        return len(apart)


def is_about(passage: Passage, page: Page) -> bool:
    """Whether it tells this article's own news, whatever it does in others."""
    terms = page.terms(passage.text)
    shared = len(terms & page.terms(page.headline)) if terms else 0
    return shared >= 2 and shared >= _ABOUT * len(terms)


def has_figures(words: str) -> bool:
    """A row of a table or a template may come twice by chance."""
    found = tokens(words)
    return sum(token[0].isdigit() for token in found) > _MOST_FIGURES * len(found)
