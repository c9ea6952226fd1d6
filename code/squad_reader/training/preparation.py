"""All that a run needs before TensorFlow: its data, its vocabulary and the checkpoint to start from."""

import dataclasses
import hashlib
import logging
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from squad_reader.data.alignment import locate_answers
from squad_reader.data.questions import QuestionSet
from squad_reader.data.vocabulary import Vocabulary, common_words
from squad_reader.errors import UserError
from squad_reader.examples import Example
from squad_reader.models.checkpoint import Checkpoint, Header, load_checkpoint
from squad_reader.models.config import Settings
from squad_reader.training.experiment import Experiment

logger = logging.getLogger(__name__)

LEARNED_WORDS = 30_000  # at most, with --embeddings=learned
RANKED_WORDS = 10_000  # with no vectors at all, to tell how rare a word is
ADDED_WORDS = 10_000  # at most, in fine-tuning
WORD_TABLE = "embedder/words_embeddings"  # the weight that has a row for each word


class Prepared(NamedTuple):
    """Each data set comes with its answers' tokens. `digests` identify their content."""

    start: Checkpoint
    train: tuple[QuestionSet, np.ndarray]
    dev: tuple[QuestionSet, np.ndarray]
    digests: dict[str, str]


def prepare(experiment: Experiment, settings: Settings) -> Prepared:
    """Read and check everything, and change nothing in the experiment."""
    latest = experiment.latest()
    train_examples, dev_examples = settings.sources.splits()
    train_path, dev_path = settings.sources.files()
    digests = {"training": _digest(train_examples), "dev": _digest(dev_examples)}
    for split, digest in digests.items():
        if latest and latest.header.notes["digests"][split] != digest:
            raise UserError(
                f"The {split} questions in {dev_path if split == 'dev' and dev_path else train_path} are not those "
                f"that {experiment.folder} was started on. Put those back, or use another name with "
                f"--init_from={experiment.folder}."
            )

    located = locate_answers(train_examples)
    if not located.examples:
        raise UserError(f"{train_path} has no question to train on. {'. '.join(located.summary())}. Check its answers.")
    if not (dev_examples := [example for example in dev_examples if example.answers is not None]):
        raise UserError(f"{dev_path or train_path} has no dev answers to score against. Name others with --dev_path.")
    logger.info("Training data: %s. %s", train_path, ". ".join(located.summary()))
    logger.info("Dev data: %s questions, %s", f"{len(dev_examples):,}", dev_path or "from the training file")
    train, dev = QuestionSet(located.examples), QuestionSet(dev_examples)
    if latest:
        start = latest.adjusted({"contextual_model": settings.contextual_model})
    else:
        start = (_borrowed if settings.init_from else _untrained)(settings, train)
    return Prepared(
        start, (train, train.answer_tokens(located)), (dev, dev.answer_tokens(locate_answers(dev_examples))), digests
    )


def _untrained(settings: Settings, train: QuestionSet) -> Checkpoint:
    architecture, vectors = settings.architecture, None
    if settings.embeddings == "glove":
        vectors = settings.sources.vectors(settings.embedding_size)
        architecture = msgspec.structs.replace(architecture, embedding_size=vectors.table.shape[1])
    limit = {"glove": settings.tuned_words, "learned": LEARNED_WORDS, "none": RANKED_WORDS}[settings.embeddings]
    words = common_words([train.contexts, train.questions])[:limit] if limit else []
    return Checkpoint(Header(preset=settings.model, architecture=architecture), Vocabulary(words, vectors), {}, {})


def _borrowed(settings: Settings, train: QuestionSet) -> Checkpoint:
    """Another run's weights. Where it has trained word vectors, each new word gets one, starting as the unknown's."""
    source = load_checkpoint(settings.init_from)
    header = msgspec.structs.replace(source.header, architecture=settings.architecture, step=0, notes={})
    vocabulary, weights = source.vocabulary, dict(source.weights)
    if (table := weights.get(WORD_TABLE)) is not None:
        vocabulary = vocabulary.extended(common_words([train.contexts, train.questions]), ADDED_WORDS)
        added = len(vocabulary.words) - len(source.vocabulary.words)
        weights[WORD_TABLE] = np.concatenate([table, table[[0] * added]])
        logger.info("Added %s new words to the vocabulary", f"{added:,}")
    return dataclasses.replace(source, header=header, vocabulary=vocabulary, weights=weights, state={})


def _digest(examples: Sequence[Example]) -> str:
    """Of the content alone: the file's format, encoding and place do not count."""
    digest, last_context = hashlib.sha256(), None
    for _, question, context, answers, _ in examples:
        text = f"{question}\0{'' if context == last_context else context}\0{answers and list(map(tuple, answers))}\0"
        digest.update(text.encode(errors="surrogatepass"))
        last_context = context
    return digest.hexdigest()[:16]
