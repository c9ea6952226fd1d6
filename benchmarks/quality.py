"""A reader's quality beyond its dev score: calibration, whole articles, and what reduced precision changes.

python benchmarks/quality.py data/dev-v1.1.json [--checkpoint=bundled]
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from squad_reader import Answer, Reader, metrics, runtime
from squad_reader.data.datasets import read_examples
from squad_reader.examples import Example

BINS = 10
ARTICLE_STRIDE = 20  # One question in this many is also asked of its whole article.


def best_answers(reader: Reader, examples: Sequence[Example]) -> list[Answer]:
    return [best for (best,) in reader.answer_batch((e.question, e.context) for e in examples)]


def score(examples: Sequence[Example], answers: Sequence[Answer]) -> metrics.Scores:
    return metrics.score(examples, {e.id: a.text for e, a in zip(examples, answers, strict=True)}, out_of=100)


def calibration_error(examples: Sequence[Example], answers: Sequence[Answer]) -> float:
    """The mean gap between `score` and exact match, over bins of equal width."""
    right = np.array([score([e], [a]).exact_match / 100 for e, a in zip(examples, answers, strict=True)])
    scores = np.array([answer.score for answer in answers])
    bins = np.minimum(scores * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, scores - right)).sum() / len(scores)


def with_whole_articles(examples: Sequence[Example]) -> list[Example]:
    paragraphs = defaultdict(dict)
    for example in examples:
        paragraphs[example.title][example.context] = None
    articles = {title: "\n\n".join(texts) for title, texts in paragraphs.items()}
    return [example._replace(context=articles[example.title]) for example in examples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dev_path", type=Path)
    parser.add_argument("--checkpoint", default="bundled")
    options = parser.parse_args()
    runtime.start("")
    examples, reader = read_examples(options.dev_path), Reader.load(options.checkpoint)

    answers = best_answers(reader, examples)
    print(f"{score(examples, answers)}\nExpected calibration error: {calibration_error(examples, answers):.3f}")

    some, whole = slice(None, None, ARTICLE_STRIDE), with_whole_articles(examples)
    near, far = score(examples[some], answers[some]).f1, score(whole[some], best_answers(reader, whole[some])).f1
    print(f"On {len(whole[some])} questions, F1 {near:.1f} by paragraph and {far:.1f} by article: {far / near:.1%}")

    alone = [reader.answer(example.question, example.context)[0] for example in examples[some]]
    gap = max(abs(one.score - other.score) for one, other in zip(alone, answers[some], strict=True))
    print(f"Largest difference in score, alone and in a batch: {gap:.1e}")

    if reader.checkpoint.header.architecture.contextual_model:
        others = best_answers(Reader.load(options.checkpoint, precision="bfloat16"), examples)
        same = np.mean([one.text == another.text for one, another in zip(answers, others, strict=True)])
        print(f"Answers that are the same with the encoder in bfloat16: {same:.2%}")


if __name__ == "__main__":
    main()
