"""The papers' building blocks, each against what the papers specify or a slow, obvious version."""

from itertools import combinations

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from tokenizers import Tokenizer

from indexer.errors import CorefeedError
from indexer.plugins import Passage
from jobs.evaluation.corpus import Document, GoldMention, read_corpus
from jobs.research.adaptation import masked_words
from jobs.research.autoencoders import reconstruct
from jobs.research.clustering import MOST_ROWS, Links
from jobs.research.detectors.detection import Detection, labelled_sentences
from jobs.research.detectors.mapping import mapped_spans
from jobs.research.detectors.parsing import NoParserError, clauses_in, parser_name
from jobs.research.detectors.pruning import pruned
from jobs.research.experiments.graphs import thinned
from jobs.research.lemmas import head_lemma
from jobs.research.networks import Classifier
from jobs.research.pairs import balanced, pairs_within, predicted_topics
from jobs.research.recipe import Recipe
from jobs.research.sentences import narrowed, passages_of
from tests.profiles import partition


def cliques(groups):
    a, b = pairs_within(groups)
    return Links(len(groups), a, b, np.ones(len(a)))


@pytest.mark.parametrize("seed", range(10))
def test_clustering_equals_merging_the_best_two_clusters_again_and_again(seed):
    random = np.random.default_rng(seed)
    a, b = pairs_within(random.integers(2, size=12))
    links = Links(12, a, b, random.random(len(a)))
    matrix = np.zeros((12, 12))
    matrix[a, b] = matrix[b, a] = links.scores
    clusters = [[number] for number in range(12)]
    while (best := max((matrix[np.ix_(x, y)].mean(), x, y) for x, y in combinations(clusters, 2)))[0] > 0.45:
        clusters = [cluster for cluster in clusters if cluster not in best[1:]] + [best[1] + best[2]]
    assert partition(links.dendrogram().cut(0.45)) == set(map(frozenset, clusters))


@pytest.mark.parametrize("size", [0, 1])
def test_clustering_takes_fewer_than_two_mentions(size):
    assert len(cliques(np.zeros(size)).dendrogram().cut(0.5)) == size


def test_negatives_are_twenty_to_one():
    same = np.arange(1000) < 7
    chosen = balanced(same, np.random.default_rng(0))
    assert (same[chosen].sum(), len(set(chosen))) == (7, 147)


def test_topics_are_found_without_labels(corpus):
    documents = read_corpus(corpus)
    topics = predicted_topics([Document(id="", text=document.text) for document in documents])
    pairs = [(x.topic == y.topic, s == t) for (x, s), (y, t) in combinations(zip(documents, topics, strict=True), 2)]
    assert np.mean([gold == found for gold, found in pairs]) > 0.8


@pytest.mark.parametrize(("kind", "parameters"), [("gae", 51_200), ("vgae", 53_248)])
def test_auto_encoders_have_the_papers_size_and_recover_held_out_links(kind, parameters):
    groups = np.arange(60) // 6
    nodes = np.random.default_rng(0).normal(size=(60, 768)).astype(np.float32)
    graph = reconstruct(kind, nodes, cliques(groups), epochs=100)
    assert graph.parameters == parameters
    assert graph.cells().shape == (60, 60)
    assert graph.validation_auc > 0.9


def test_decoding_every_cell_is_refused_above_the_limit():
    links = cliques(np.arange(3)).only(np.zeros(0, int))
    with pytest.raises(CorefeedError, match="12,000 mentions"):
        reconstruct("gae", np.zeros((0, 8)), Links(MOST_ROWS + 1, links.a, links.b, links.scores))


def test_thinning_removes_only_the_doomed_and_ever_more_of_them():
    links = Links(101, np.arange(100), np.arange(100) + 1, np.ones(100))
    some, more = (set(thinned(links, links.a < 50, share).a) for share in (0.2, 0.6))
    assert (len(some), len(more)) == (90, 70)
    assert set(range(50, 100)) < more < some


@pytest.mark.parametrize(
    ("phrase", "lang", "expected"),
    [
        ("checked into", "en", "check"),
        ("the quakes", "en", "quake"),
        ("stortte", "nl", "storten"),
        ("Abc", "xx", "abc"),
    ],
)
def test_head_lemma(phrase, lang, expected):
    assert head_lemma(phrase, lang) == expected


def test_passages_keep_their_phrases_through_entities_and_across_sentences():
    text = "Tom &amp; Ann left early. A big fire broke out there today. It spread."
    phrases = ["left", "broke out", "today. It"]
    mentions = [GoldMention(text.index(one), text.index(one) + len(one), "") for one in phrases]
    passages = passages_of([Document(id="", text=text, lang="en", mentions=mentions)])
    assert [passage.phrase for passage in passages] == phrases
    assert narrowed(passages[1], 1) == Passage(0, "fire broke out there", 5, 14)
    assert narrowed(passages[1], 0).sentence == "broke out"


def test_unlabelled_prominence_follows_the_opening_sentence():
    text = "A quake hit Java on Monday. Shops closed after the quake."
    mentions = [GoldMention(2, 7, "quake"), GoldMention(34, 40, "closing"), GoldMention(51, 56, "quake")]
    labelled = labelled_sentences([Document(id="", text=text, lang="en", mentions=mentions)])
    assert [label for _, own in labelled for _, label in own] == ["main", "background", "main"]


def test_a_clause_leaves_out_the_clauses_inside_it():
    parsed = Doc(
        spacy.blank("en").vocab,
        words=["Ann", "says", "the", "man", "who", "fled", "died", "."],
        heads=[1, 1, 3, 6, 5, 3, 1, 1],
        deps=["nsubj", "ROOT", "det", "nsubj", "nsubj", "relcl", "ccomp", "punct"],
        pos=["PROPN", "VERB", "DET", "NOUN", "PRON", "VERB", "VERB", "PUNCT"],
    )
    assert [" ".join(clause.words) for clause in clauses_in(parsed)] == ["Ann says", "who fled", "the man died"]


def test_a_missing_parser_is_named():
    with pytest.raises(NoParserError, match="spacy download fi_core_news_sm"):
        parser_name("fi")


def test_pruning():
    found = [
        Detection(0, 1, "main", "say", 3),
        Detection(1, 2, "background", "die", 3),
        Detection(2, 3, "main", "hit", 1),
    ]
    assert pruned([found], ["speech", "background"]) == [found[2:]]
    assert pruned([found], ["single-token"]) == [found[:2]]


def test_mapping_is_one_to_one_and_stays_within_a_sentence(encoder):
    text = "The earthquake struck and the earthquake killed many. Schools closed."
    document = Document(id="", text=text, lang="en", mentions=[GoldMention(30, 40, "quake")])
    found = [(4, 14), (30, 40), (62, 68)]
    assert mapped_spans([document], [found], encoder, "cpu") == [found]
    assert mapped_spans([document], [[(0, 14), (62, 68)]], encoder, "cpu") == [[(30, 40), (62, 68)]]


def test_masking_hides_whole_words_and_no_special_token(encoder):
    encoding = Tokenizer.from_pretrained(encoder).encode(
        "Xylophonists outmanoeuvred glaciologists " * 20, "Unbelievably"
    )
    hidden = masked_words(encoding, np.random.default_rng(0))
    words = list(zip(encoding.sequence_ids, encoding.word_ids, strict=True))
    assert len(set(zip(words, hidden, strict=True))) == len(set(words))
    assert hidden.any()
    assert not hidden[np.array(encoding.special_tokens_mask, bool)].any()


def test_a_classifier_learns_and_survives_saving(encoder, tmp_path):
    texts, labels = [("fire", "blaze"), ("fire", "election")] * 8, np.array([1, 0] * 8)
    recipe = Recipe(encoder=encoder, layers=1, epochs=2, batch=2, learning_rate=1e-3)
    trained = Classifier.fitted(texts, labels, 2, recipe, tmp_path).packed("file")
    loaded = Classifier(trained.settings["encoder"], 2, "cpu", trained.files["file"])
    assert loaded.probabilities(texts[:2]).argmax(axis=1).tolist() == [1, 0]
