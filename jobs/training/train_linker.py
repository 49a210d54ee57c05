"""Fit the event model and the graph model on the choices that the linker meets when it follows them."""

import logging
from copy import copy
from dataclasses import dataclass

import numpy as np

from indexer.errors import CorefeedError
from indexer.graph.autoencoder import latent_vectors
from indexer.graph.chain_graph import Graph
from indexer.graph.filling import GraphEvidence
from indexer.graph.regrouping import piece_pairs, wholes_of
from indexer.linking.linker import judge_with
from indexer.linking.merging import Judge, Merged, Threshold
from indexer.model.perceptron import Perceptron
from jobs.training.choices import Choices, Recorder
from jobs.training.classifiers import adapted, fit
from jobs.training.replay import Answers, Replay, Streamed

# Used before any threshold is tuned. `merge` is low, so that the models also see what a wrong merge leads to.
_EXPLORING = {"chain": 0.8, "join": 0.45, "pieces": 0.7, "merge": 0.35, "large": 0.7}
_MOST_CHOICES = 60_000
_NOISE = 0.3
_ROUNDS = ((32, 2500), (64, 8000))  # the width of each model, and its steps
_CHOICES_FOR_EQUAL_SAY = 300
log = logging.getLogger(__name__)


@dataclass(slots=True)
class Lesson:
    """A replay with its share of the training, whatever its size, and what it met when it was last run."""

    replay: Replay
    weight: float
    streamed: Streamed | None = None
    pieces: Merged | None = None
    choices: Choices | None = None

    def run(self, judge: Judge | None) -> "Lesson":
        recorder = Recorder(Answers(self.replay), judge)
        self.streamed = self.replay.stream(recorder, _EXPLORING)
        recorder.follow(Answers(self.replay, self.streamed.leaders()))
        self.pieces = self.streamed.pieces(recorder, _EXPLORING["pieces"])
        wholes_of(self.pieces, piece_pairs(self.pieces), recorder, Threshold.named("merge", _EXPLORING))
        self.choices = recorder.choices(_MOST_CHOICES)
        return self

    def labelled_only(self) -> "Lesson":
        replay = copy(self.replay)
        replay.keep(np.isin(np.arange(len(replay.profiles)), replay.labelled))
        return Lesson(replay, self.weight)


def fit_event_model(lessons: list[Lesson]) -> Perceptron:
    """First from the merges that the labels ask for. Each later model learns from all that the earlier ones met."""
    model = fit(*examples([lesson.labelled_only().run(None) for lesson in lessons]), steps=600)
    met: list[Lesson] = []
    for width, steps in _ROUNDS:
        log.info("Replaying %d mentions", sum(len(lesson.replay.profiles) for lesson in lessons))
        met += [Lesson(one.replay, one.weight, choices=one.run(judge_with(model)).choices) for one in lessons]
        model = fit(*examples(met), width=width, steps=steps, noise=_NOISE)
    return model


def adapt_event_model(model: Perceptron, lessons: list[Lesson], others: list[Lesson]) -> Perceptron:
    own = examples([lesson.run(judge_with(model)) for lesson in lessons])
    inputs, _, weights = examples([lesson.run(judge_with(model)) for lesson in others])
    # A handful of corrections should not count as much as a corpus.
    share = len(own[1]) / (len(own[1]) + _CHOICES_FOR_EQUAL_SAY)
    kept = inputs, model.probabilities(inputs), weights / weights.sum() * own[2].sum() / share
    return adapted(model, *map(np.concatenate, zip(own, kept, strict=True)))


def fit_graph_model(lessons: list[Lesson], event_model: Perceptron) -> Perceptron:
    """`lessons` have been run."""
    judge, met = judge_with(event_model), []
    for lesson in lessons:
        assert lesson.streamed and lesson.pieces
        evidence = graph_evidence(lesson.streamed, lesson.pieces, judge)
        recorder = Recorder(Answers(lesson.replay, lesson.streamed.leaders(lesson.pieces)), judge, evidence)
        wholes_of(lesson.pieces, evidence.pairs, recorder, Threshold.named("merge", _EXPLORING))
        met.append(Lesson(lesson.replay, lesson.weight, choices=recorder.choices(_MOST_CHOICES)))
    return fit(*examples(met), width=24, steps=2000, noise=_NOISE / 2)


def graph_evidence(streamed: Streamed, pieces: Merged, judge: Judge) -> GraphEvidence:
    graph = Graph.of(streamed.nodes, pieces)
    latent = latent_vectors(graph.features, graph.links, graph.refused)
    return GraphEvidence(streamed.nodes, pieces, graph, latent, judge, piece_pairs(pieces))


def examples(lessons: list[Lesson]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, answers and weights."""
    if not any(lesson.choices for lesson in lessons):
        raise CorefeedError("No two labelled mentions were alike enough to compare, so there are no links to learn.")
    met = Choices.joined([lesson.choices.with_total(lesson.weight) for lesson in lessons if lesson.choices])
    return met.inputs, met.same, met.weights
