"""Which settings a run uses: the user's flags over a preset's, a checkpoint's, or those it was started with."""

from typing import Any

import msgspec

from squad_reader.errors import UserError
from squad_reader.models.checkpoint import load_checkpoint
from squad_reader.models.config import Settings, differences, misfits, replaced
from squad_reader.models.presets import find_preset, for_fine_tuning
from squad_reader.training.experiment import Experiment

# Flags that a resumed run may change. Data and the encoder may move, because their content is compared.
RESUMABLE = {"num_epochs", "max_steps", "print_every", "save_every", "eval_every", "keep"}
MOVABLE = {"data_dir", "train_path", "dev_path", "contextual_model"}


def resolve(experiment: Experiment, given: dict[str, Any]) -> Settings:
    """Refuse flags that contradict saved weights. A run that saved none starts afresh if it gets new flags."""
    experiment.check_is_ours()
    if experiment.has_checkpoint or (experiment.flags_path.exists() and not given):
        base = experiment.read_settings()
        if found := differences(base, given, given.keys() - RESUMABLE - MOVABLE) or misfits(base, given):
            raise UserError(
                f"{experiment.folder} was started with {found}. To resume it, leave out what differs. To change it, "
                f"use another name, with --init_from={experiment.folder} to keep its weights."
            )
    elif source := given.get("init_from"):
        header = load_checkpoint(source).header
        base = replaced(for_fine_tuning(find_preset(header.preset)), msgspec.structs.asdict(header.architecture))
        if found := misfits(base, given) or differences(base, given, {"model", "glove_path"}):
            raise UserError(f"--init_from={source} has {found}. Leave out what differs.")
    else:
        base = find_preset(given.get("model", Settings().model))
    settings = replaced(base, given)
    settings.check()
    return settings
