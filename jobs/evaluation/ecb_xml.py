"""ECB+ as its authors publish it: one XML file of tokens, markables and relations for each document."""

import csv
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from lxml import etree

from jobs.evaluation.corpus import CorpusError, Document, GoldEntity, GoldMention, Span

_DEV_TOPICS = {2, 5, 12, 18, 21, 23, 34, 35}
SPLITS = {"train": set(range(1, 36)) - _DEV_TOPICS, "dev": _DEV_TOPICS, "test": set(range(36, 46))}
_VALIDATED_LIST = "ECBplus_coreference_sentences.csv"
_FILE_NAME = re.compile(r"(\d+)_\d+(ecb(?:plus)?)\.xml")
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?%)\]”’]+|['’](?:s|re|ve|ll|d|m)|n['’]t")
_NO_SPACE_AFTER = ("(", "[", "$", "“", "‘")


def read_ecb(path: Path, split: str | None = None) -> list[Document]:
    """Read a folder, a ZIP archive or one file; `split` keeps the topics of the standard train, dev or test set.

    Where the list of validated sentences lies in or beside the folder, only those sentences count as annotated.
    """
    try:
        files = dict(_files(path))
        beside = (folder / _VALIDATED_LIST for folder in path.resolve().parents[:2])
        listing = files.pop(_VALIDATED_LIST, None) or next(
            (file.read_bytes() for file in beside if file.exists()), None
        )
    except (OSError, zipfile.BadZipFile) as error:
        raise CorpusError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    validated = None if listing is None else _validated_sentences(listing)
    documents = []
    for name in sorted(files):
        identifier, topic = name.removesuffix(".xml"), int(name.partition("_")[0])
        if split is None or topic in SPLITS[split]:
            try:
                root = etree.fromstring(files[name], etree.XMLParser(resolve_entities=False))
                documents.append(_document(identifier, root, None if validated is None else validated[identifier]))
            except (etree.XMLSyntaxError, KeyError, ValueError) as error:
                raise CorpusError(f"{path}: {name} is not an ECB+ document ({error})") from None
    if not documents:
        raise CorpusError(f"{path} holds no ECB+ {split or 'XML'} files, which are named like 1_10ecbplus.xml")
    return documents


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    def is_wanted(name: str) -> bool:
        return name == _VALIDATED_LIST or _FILE_NAME.fullmatch(name) is not None

    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.suffix.lower() == ".zip":
            with zipfile.ZipFile(file) as archive:
                names = {PurePosixPath(member).name: member for member in archive.namelist()}
                yield from ((name, archive.read(member)) for name, member in names.items() if is_wanted(name))
        elif is_wanted(file.name):
            yield file.name, file.read_bytes()


def _validated_sentences(listing: bytes) -> dict[str, set[int]]:
    sentences = defaultdict(set)
    try:
        for topic, file, sentence in filter(None, csv.reader(listing.decode("utf-8-sig").splitlines()[1:])):
            sentences[f"{topic}_{file}"].add(int(sentence))
    except ValueError:
        raise CorpusError(f"{_VALIDATED_LIST} must have the columns Topic, File and Sentence Number") from None
    return sentences


def _document(identifier: str, root: Any, validated: set[int] | None) -> Document:
    text, tokens, sentences = _rebuild_text(root)
    chains = _chains(identifier, root)
    mentions, entities, marked = [], [], set()
    for markable in root.iterfind("Markables/*"):
        anchored = sorted(tokens[a.attrib["t_id"]] for a in markable.iter("token_anchor") if a.get("t_id") in tokens)
        # A markable without tokens describes a chain.
        if not anchored or (validated is not None and anchored[0][2] not in validated):
            continue
        parts = _joined(text, [(start, end) for start, end, _ in anchored])
        chain = chains.get(markable.attrib["m_id"], f"{identifier}#m{markable.attrib['m_id']}")
        start, end, kind = parts[0][0], parts[-1][1], markable.tag
        if kind.removeprefix("NEG_").startswith("ACTION"):
            labels = {"type": kind.removeprefix("NEG_"), "polarity": "neg" if kind.startswith("NEG_") else "pos"}
            mentions.append(GoldMention(start, end, chain, parts if len(parts) > 1 else [], labels))
            marked.add(anchored[0][2])
        else:
            entities.append(GoldEntity(start, end, kind, chain))
    topic, _, rest = identifier.partition("_")
    return Document(
        id=identifier,
        text=text,
        lang="en",
        topic=topic,
        story=topic + rest.lstrip("0123456789"),
        annotated=[
            span for number, span in sentences.items() if number in (marked if validated is None else validated)
        ],
        mentions=sorted(mentions, key=lambda mention: (mention.start, mention.end)),
        entities=sorted(entities, key=lambda entity: (entity.start, entity.end)),
    )


def _rebuild_text(root: Any) -> tuple[str, dict[str, tuple[int, int, int]], dict[int, Span]]:
    """The text; each token's start, end and sentence; and each sentence's span."""
    words: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for token in root.iter("token"):
        if word := (token.text or "").strip():
            words[int(token.attrib["sentence"])].append((token.attrib["t_id"], word))
    text, tokens, sentences = "", {}, {}
    for number, sentence in words.items():
        # Many documents open with their own address, which gives the story away.
        if number == 0 and sentence[0][1].startswith(("http", "www")):
            continue
        if text:
            text += " " if text.rstrip("\"'”’").endswith((".", "!", "?")) else "\n"
        first, is_quoted, is_joined = len(text), False, True
        for token_id, word in sentence:
            closes_quote = word == '"' and is_quoted
            text += "" if is_joined or closes_quote or word == "-" or _NO_SPACE_BEFORE.fullmatch(word) else " "
            tokens[token_id] = (len(text), len(text) + len(word), number)
            text += word
            is_quoted ^= word == '"'
            is_joined = word in ("-", *_NO_SPACE_AFTER) or (word == '"' and is_quoted)
        sentences[number] = (first, len(text))
    if not text:
        raise ValueError("it has no tokens")
    return text, tokens, sentences


def _chains(identifier: str, root: Any) -> dict[str, str]:
    """The chain of each markable that has one. Chains across documents overrule those within."""
    instances = {markable.get("m_id"): markable.get("instance_id") for markable in root.iterfind("Markables/*")}
    chains = {}
    for relation in (*root.iter("INTRA_DOC_COREF"), *root.iter("CROSS_DOC_COREF")):
        named = [relation.get("note"), *(instances.get(target.get("m_id")) for target in relation.iter("target"))]
        shared = next(filter(None, named), None) if relation.tag == "CROSS_DOC_COREF" else None
        for source in relation.iter("source"):
            chains[source.attrib["m_id"]] = shared or f"{identifier}#r{relation.attrib['r_id']}"
    return chains


def _joined(text: str, spans: list[Span]) -> list[Span]:
    parts = spans[:1]
    for start, end in spans[1:]:
        if text[parts[-1][1] : start].strip():
            parts.append((start, end))
        else:
            parts[-1] = (parts[-1][0], end)
    return parts
