import gzip
import json

import pytest

from jobs.evaluation.corpus import CorpusError, GoldEntity, GoldMention, read_corpus

MENTION = {"start": 4, "end": 18, "event": 7, "parts": [[4, 9], [15, 18]], "realis": "actual"}
DOCUMENT = {"id": "a", "text": "Zij kondigt het aan.", "mentions": [MENTION]}


def test_keeps_every_label(tmp_path):
    record = DOCUMENT | {"annotated": [[0, 10]], "entities": [{"start": 0, "end": 3, "type": "PER"}], "note": "x"}
    path = tmp_path / "corpus.jsonl.gz"
    path.write_bytes(gzip.compress(f"\ufeff{json.dumps(record)}\r\n\r\n".encode()))
    [document] = read_corpus(path)
    assert document.mentions == [GoldMention(4, 18, "7", [(4, 9), (15, 18)], {"realis": "actual"})]
    assert document.entities == [GoldEntity(0, 3, "PER")]
    assert document.extra == {"note": "x"}
    assert document.is_annotated(4, 18) and not document.is_annotated(10, 18)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "a"}, "used twice"),
        ({"text": None}, "no `text`"),
        ({"published": "2 March"}, "ISO date"),
        ({"annotated": [1, 2]}, "pairs"),
        ({"mentions": "none"}, "list of objects"),
        ({"mentions": [MENTION | {"end": 99}]}, "not within"),
        ({"mentions": [MENTION | {"start": "4"}]}, "whole numbers"),
        ({"mentions": [MENTION | {"event": None}]}, "no `event`"),
    ],
)
def test_names_the_line_and_the_fault(tmp_path, change, message):
    path = tmp_path / "corpus.jsonl"
    path.write_text(f"{json.dumps(DOCUMENT)}\n{json.dumps(DOCUMENT | {'id': 'b'} | change)}\n")
    with pytest.raises(CorpusError, match=f"line 2: .*{message}"):
        read_corpus(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(CorpusError, match="cannot read .*gone.jsonl"):
        read_corpus(tmp_path / "gone.jsonl")
