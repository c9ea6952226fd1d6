"""What a command line asks for."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Struct

from squad_reader.analysis.question_types import QUESTION_TYPES
from squad_reader.data.sources import home
from squad_reader.errors import UserError
from squad_reader.files import user_path
from squad_reader.models.config import Settings, Size, about, replaced
from squad_reader.models.presets import find_preset
from squad_reader.training.experiment import Experiment

Mode = Literal["train", "show_examples", "official_eval", "ask", "explore", "report"]
Precision = Literal["auto", "float32", "bfloat16"]


class Options(Struct, frozen=True, kw_only=True):
    """The flags that an experiment does not remember."""

    mode: Annotated[Mode, about("What to do")] = "train"
    experiment_name: Annotated[str, about("A folder in experiments/; for report, several with commas")] = ""
    train_dir: Annotated[str, about("An experiment's folder, wherever it is")] = ""
    ckpt_load_dir: Annotated[str, about("A checkpoint's folder, or 'bundled'")] = ""
    gpu: Annotated[str, about("0, 0,1, all or none; by default the first GPU, if there is one")] = ""
    precision: Annotated[Precision, about("auto trains as suits the device, and predicts in float32")] = "auto"
    span_search: Annotated[Literal["best", "independent"], about("The best span, or the starter's argmaxes")] = "best"

    json_in_path: Annotated[str, about("official_eval: the questions")] = ""
    json_out_path: Annotated[str, about("official_eval: where to write the answers")] = "predictions.json"

    question: Annotated[str | None, about("ask: the question; without one, prompts in a loop")] = None
    context: Annotated[str | None, about("ask: the text to answer from")] = None
    context_path: Annotated[str, about("ask: a file of such text")] = ""
    top_k: Annotated[Size, about("ask: how many answers to give")] = 1
    json: Annotated[bool, about("ask: print the answers as JSON")] = False

    num_examples: Annotated[Size, about("show_examples: how many to show")] = 10
    question_type: Annotated[str, about(f"show_examples: only {', '.join(QUESTION_TYPES)}")] = ""
    wrong_only: Annotated[bool, about("show_examples: only answers that are not an exact match")] = False
    question_id: Annotated[str, about("show_examples: only the question with this id")] = ""

    plots_dir: Annotated[str, about("explore: where to put the histograms")] = ""


@dataclass(frozen=True)
class Command:
    """A parsed command line."""

    options: Options
    given: dict[str, Any]  # the fields of `Settings` that the user set

    def settings(self) -> Settings:
        """The chosen preset, with the user's changes."""
        return replaced(find_preset(self.given.get("model", Settings().model)), self.given)

    def experiments(self) -> list[Experiment]:
        """The experiments named, of which there is at least one."""
        options = self.options
        if options.train_dir:
            folders = options.train_dir.split(",") if options.mode == "report" else [options.train_dir]
            return [Experiment(user_path(folder)) for folder in folders]
        if names := [name for name in options.experiment_name.split(",") if name]:
            return [Experiment(home() / "experiments" / name) for name in names]
        raise UserError(f"--mode={options.mode} needs an experiment. Add --experiment_name=NAME or --train_dir=FOLDER.")

    def experiment(self) -> Experiment:
        """The one experiment named."""
        first, *others = self.experiments()
        if others:
            raise UserError(f"--mode={self.options.mode} takes one experiment. Give a name without commas.")
        return first
