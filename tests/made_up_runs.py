"""Runs with chosen answers, so that the analysis can be tested without a network."""

import numpy as np

from squad_reader.analysis.heat_maps import typical
from squad_reader.analysis.outcomes import judge
from squad_reader.analysis.runs import Run
from squad_reader.data.tokens import tokenize
from squad_reader.examples import Example, Gold
from squad_reader.inference.answers import Answer, Inspection
from squad_reader.models.presets import find_preset


def example_of(question_id, question, context, *true_texts):
    return Example(question_id, question, context, tuple(Gold(text, context.find(text)) for text in true_texts))


def answer_of(example, text):
    """The first occurrence of `text`. If there is none, only the text is of use."""
    start = max(example.context.find(text), 0)
    return Answer(text, start, start + len(text), 1.0)


def history_of(steps):
    records = [
        {"step": step, "seconds": 2.0 * step, "train/loss": 9 / step**0.3, "train/gradient_norm": 1.5}
        for step in range(1, steps + 1)
    ]
    for record in records[9::10]:
        score = record["step"] / (record["step"] + 50)
        record |= {"dev/loss": 9 - 8 * score, "dev/F1": score, "dev/EM": score / 2, "train/F1": score**0.8}
    return records


def run_of(name, examples, texts, *, preset="fast", steps=0, inspect=False):
    """A run that gives these answers."""
    outcomes = [judge(example, answer_of(example, text)) for example, text in zip(examples, texts, strict=True)]
    return Run(
        name=name,
        preset=preset,
        settings=find_preset(preset),
        history=history_of(steps),
        step=steps,
        parameters=1234,
        outcomes=outcomes,
        inspections=[(outcome, _inspection(outcome.example)) for outcome in typical(outcomes) if inspect],
    )


def _inspection(example):
    context, question = tokenize(example.context)[1], tokenize(example.question)[1]
    random = np.random.default_rng(0)
    attention = random.dirichlet(np.ones(len(question)), len(context))
    return Inspection(context, question, attention, *random.dirichlet(np.full(len(context), 0.05), 2))
