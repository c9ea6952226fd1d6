"""--mode=explore: a data set's statistics and histograms."""

from pathlib import Path

from squad_reader.analysis.statistics import DataStatistics, Limits, data_tables
from squad_reader.cli.options import Command
from squad_reader.cli.printing import print_table
from squad_reader.cli.terminal import printable
from squad_reader.data.datasets import read_examples
from squad_reader.data.downloads import GLOVE_ARCHIVE
from squad_reader.data.sources import Sources, home
from squad_reader.data.vocabulary import Vocabulary
from squad_reader.files import atomic_path, user_path
from squad_reader.models.config import Settings, replaced


def run(command: Command) -> None:
    """Describe the data that the flags name, or an experiment's."""
    settings = _settings(command)
    settings.check()
    settings.sources.check(needs_vectors="glove_path" in command.given)
    limits = Limits(settings.context_len, settings.question_len, settings.max_answer_len)
    splits = {name: DataStatistics(read_examples(path)) for name, path in _files(settings.sources).items()}
    vocabulary = _vocabulary(settings)

    for table in data_tables(splits, limits, vocabulary):
        print_table(table)
    if not vocabulary and settings.glove_path:
        print(printable(f"The vectors' coverage is left out: {settings.glove_path} is gone."))
    elif not vocabulary:
        print(
            f"The vectors' coverage is left out: {settings.sources.downloads} has no GloVe vectors of size "
            f"{settings.embedding_size}. Training downloads them, and --glove_path names others."
        )
    for name, split in splits.items():
        for line in split.located.summary():
            print(printable(f"{name}: {line}"))

    folder = user_path(command.options.plots_dir or home() / "data" / "plots")
    _save_plots(splits, limits, folder)
    print(f"Histograms: {folder.absolute()}")


def _settings(command: Command) -> Settings:
    if command.options.experiment_name or command.options.train_dir:
        return replaced(command.experiment().read_settings(), command.given)
    return command.settings()


def _files(sources: Sources) -> dict[str, Path]:
    """Each file whole, with nothing held out. A dev file that is named alone brings no download of SQuAD."""
    if sources.dev_path and not (sources.train_path or sources.data_dir):
        return {"dev": Path(sources.dev_path)}
    train, dev = sources.files()
    return {"train": train, "dev": dev} if dev else {"train": train}


def _vocabulary(settings: Settings) -> Vocabulary | None:
    """The words that have vectors, if those are on disk."""
    sources, size = settings.sources, settings.embedding_size
    has_glove = any((sources.downloads / name).exists() for name in (f"glove.6B.{size}d.txt", GLOVE_ARCHIVE))
    is_there = Path(sources.glove_path).exists() if sources.glove_path else has_glove
    return Vocabulary([], sources.vectors(size)) if is_there else None


def _save_plots(splits: dict[str, DataStatistics], limits: Limits, folder: Path) -> None:
    from squad_reader.analysis.figures import file_name  # Slow to import, and a mistake should be reported at once.
    from squad_reader.analysis.histograms import data_plots

    for plot in data_plots(splits, limits):
        for suffix, content in plot.render("png", "pdf").items():
            with atomic_path(folder / f"{file_name(plot.title)}.{suffix}") as path:
                path.write_bytes(content)
