import shutil

import pytest

from jobs.evaluation.corpus import CorpusError, read_corpus

SENTENCES = [
    "http : / / example . org",
    "Mill burns down",
    'Crews put the fire out , " but nobody died . "',
    "It reopened .",
]
MARKS = """<Markables>
<ACTION_OCCURRENCE m_id="1"><token_anchor t_id="9"/><token_anchor t_id="10"/></ACTION_OCCURRENCE>
<ACTION_OCCURRENCE m_id="2"><token_anchor t_id="12"/><token_anchor t_id="15"/></ACTION_OCCURRENCE>
<ACTION_OCCURRENCE m_id="3"><token_anchor t_id="14"/></ACTION_OCCURRENCE>
<NEG_ACTION_OCCURRENCE m_id="4"><token_anchor t_id="20"/></NEG_ACTION_OCCURRENCE>
<ACTION_OCCURRENCE m_id="5"><token_anchor t_id="24"/></ACTION_OCCURRENCE>
<HUMAN_PART_ORG m_id="6"><token_anchor t_id="11"/></HUMAN_PART_ORG>
<ACTION_OCCURRENCE m_id="7" TAG_DESCRIPTOR="fire" instance_id="ACT1"/>
</Markables><Relations>
<CROSS_DOC_COREF r_id="1" note="ACT1"><source m_id="1"/><source m_id="3"/><target m_id="7"/></CROSS_DOC_COREF>
<INTRA_DOC_COREF r_id="2"><source m_id="2"/><target m_id="8"/></INTRA_DOC_COREF>
</Relations>"""


@pytest.fixture
def release(tmp_path):
    words = [(number, word) for number, sentence in enumerate(SENTENCES) for word in sentence.split()]
    tokens = "".join(f'<token t_id="{at}" sentence="{n}">{word}</token>' for at, (n, word) in enumerate(words, 1))
    for name in ("1/1_1ecb.xml", "36/36_2ecbplus.xml"):
        path = tmp_path / "release/ECB+" / name
        path.parent.mkdir(parents=True)
        path.write_text(f"<Document>{tokens}{MARKS}</Document>")
    listing = "Topic,File,Sentence Number\r\n1,1ecb,1\r\n1,1ecb,2\r\n36,2ecbplus,1\r\n36,2ecbplus,2\r\n"
    (tmp_path / "release/ECBplus_coreference_sentences.csv").write_text(listing)
    return tmp_path / "release"


def test_reads_the_validated_sentences(release):
    first, second = read_corpus(release)
    assert first.text == 'Mill burns down\nCrews put the fire out, "but nobody died." It reopened.'
    assert [first.text[m.start : m.end] for m in first.mentions] == ["burns down", "put the fire out", "fire", "died"]
    assert [first.text[start:end] for start, end in first.mentions[1].parts] == ["put", "out"]
    assert [m.labels["polarity"] for m in first.mentions] == ["pos", "pos", "pos", "neg"]
    assert [a.event == b.event for a, b in zip(first.mentions, second.mentions, strict=True)] == [
        True,
        False,
        True,
        False,
    ]
    assert (first.annotated, first.entities[0].type) == ([(0, 15), (16, 58)], "HUMAN_PART_ORG")
    assert (second.id, second.topic, second.story) == ("36_2ecbplus", "36", "36ecbplus")


def test_any_way_of_naming_the_release(release):
    whole = read_corpus(release)
    assert (
        read_corpus(release / "ECB+")
        == read_corpus(shutil.make_archive(release / "ECB+", "zip", release / "ECB+"))
        == whole
    )
    assert read_corpus(f"{release}@train") + read_corpus(f"{release}@test") == whole
    with pytest.raises(CorpusError, match="no ECB. dev files"):
        read_corpus(f"{release}@dev")


def test_without_the_list_every_marked_sentence_counts(release):
    (release / "ECBplus_coreference_sentences.csv").unlink()
    assert len(read_corpus(release)[0].mentions) == 5


def test_a_damaged_file_is_named(release):
    (release / "ECB+/1/1_1ecb.xml").write_text("<Document><token>")
    with pytest.raises(CorpusError, match="1_1ecb.xml is not an ECB"):
        read_corpus(release)
