"""Main and subordinate clauses from a dependency parser. spaCy stands in for the paper's Alpino."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import spacy

from indexer.errors import CorefeedError
from jobs.evaluation.corpus import Span
from jobs.research.sentences import Sentence

# Both the English labels and those of Universal Dependencies.
_CLAUSAL = {"ROOT", "acl", "advcl", "ccomp", "conj", "csubj", "parataxis", "pcomp", "relcl", "xcomp"}


class NoParserError(CorefeedError):
    """No spaCy pipeline is installed for a language."""


@dataclass(frozen=True, slots=True)
class Clause:
    """Offsets are into the sentence. `words` leaves out the clauses embedded in it."""

    extent: Span
    head: Span
    lemma: str
    words: tuple[str, ...]


def parser_name(lang: str) -> str:
    for name in sorted(spacy.util.get_installed_models()):
        if name.startswith((f"{lang}_core_", f"{lang}_dep_")):
            return name
    suggestion = f"{lang}_core_{'web' if lang in ('en', 'zh') else 'news'}_sm"
    raise NoParserError(f"The clause detector has no parser for {lang!r}: python -m spacy download {suggestion}")


@cache
def _parser(lang: str) -> Any:
    return spacy.load(parser_name(lang), exclude=["ner"])


def clauses_of(sentences: list[Sentence]) -> list[list[Clause]]:
    found: list[list[Clause]] = [[] for _ in sentences]
    for lang in {sentence.lang for sentence in sentences}:
        numbers = [number for number, sentence in enumerate(sentences) if sentence.lang == lang]
        for number, parsed in zip(numbers, _parser(lang).pipe(sentences[n].text for n in numbers), strict=True):
            found[number] = list(clauses_in(parsed))
    return found


def clauses_in(parsed: Any) -> Iterator[Clause]:
    heads: dict[int, list[Any]] = {token.i: [] for token in parsed if _heads_clause(token)}
    for token in parsed:
        if not (token.is_punct or token.is_space):
            owner = next((above.i for above in (token, *token.ancestors) if above.i in heads), None)
            if owner is not None:
                heads[owner].append(token)
    for number, tokens in heads.items():
        head = parsed[number]
        if head in tokens:
            extent = tokens[0].idx, tokens[-1].idx + len(tokens[-1])
            yield Clause(extent, (head.idx, head.idx + len(head)), head.lemma_.lower(), tuple(t.text for t in tokens))


def _heads_clause(token: Any) -> bool:
    """A headline may be a clause without a verb."""
    return token.dep_ == "ROOT" or (token.dep_.partition(":")[0] in _CLAUSAL and token.pos_ in ("VERB", "AUX"))
