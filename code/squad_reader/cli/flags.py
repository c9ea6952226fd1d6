"""The flags: one for each field of `Options` and of `Settings`."""

import re
import sys
from collections.abc import Sequence
from typing import Any

import msgspec
from absl import flags
from msgspec import inspect

from squad_reader.cli.options import Command, Options
from squad_reader.data.sources import SAMPLE
from squad_reader.errors import UserError
from squad_reader.files import nearest, reading, user_path
from squad_reader.models.checkpoint import BUNDLED
from squad_reader.models.config import Settings

USAGE = """Train SQuAD readers, inspect them, and answer questions from your own text.

  squad-reader --mode=train --experiment_name=NAME [--model=PRESET]
  squad-reader --mode=ask --context_path=FILE --question=TEXT
  squad-reader --mode=official_eval --experiment_name=NAME --json_in_path=FILE
  squad-reader --mode=show_examples|report --experiment_name=NAME
  squad-reader --mode=explore
"""
_PATHS = ("data_dir", "train_path", "dev_path", "glove_path", "init_from", "contextual_model")


class _Flag:
    """A field of a struct, as a flag."""

    def __init__(self, field: msgspec.structs.FieldInfo) -> None:
        described = inspect.type_info(field.type)
        assert isinstance(described, inspect.Metadata) and described.extra_json_schema
        self.name, self.type, self.kind = field.name, field.type, described.type
        self.choices = list(map(str, self.kind.values)) if isinstance(self.kind, inspect.LiteralType) else []
        self.help = described.extra_json_schema["description"] + (f" ({', '.join(self.choices)})" * bool(self.choices))

    def define(self, values: flags.FlagValues) -> None:
        define: dict[type, Any] = {inspect.BoolType: flags.DEFINE_boolean, inspect.VarTupleType: flags.DEFINE_list}
        define.get(type(self.kind), flags.DEFINE_string)(self.name, None, self.help, flag_values=values)

    def convert(self, value: Any) -> Any:
        if self.choices and value not in self.choices:
            raise UserError(
                f"--{self.name}={value} is not one of {', '.join(self.choices)}.{nearest(value, self.choices)}"
            )
        if isinstance(self.kind, inspect.UnionType):  # Free text, in which "null" is a word.
            return value
        try:
            return msgspec.convert(
                float(value) if isinstance(self.kind, inspect.FloatType) else value, self.type, strict=False
            )
        except (msgspec.ValidationError, ValueError) as error:
            raise UserError(f"--{self.name}={value} is not valid: {error}. See --help.") from None


def parse(arguments: Sequence[str]) -> Command:
    """Read a command line, whose first item is the program's name."""
    options, settings = ([_Flag(field) for field in msgspec.structs.fields(group)] for group in (Options, Settings))
    if {"-h", "-help", "--help", "--helpfull"} & set(arguments[1:]):
        _print_help({"Commands": options, "Models and training (the preset gives the defaults)": settings})
        sys.exit(0)
    values = flags.FlagValues()
    for flag in options + settings:
        flag.define(values)
    try:
        _, *others = values(list(arguments))
    except flags.UnrecognizedFlagError as error:
        hint = nearest(f"--{error.flagname}", (f"--{name}" for name in values))
        raise UserError(f"There is no flag --{error.flagname}.{hint or ' See --help.'}") from None
    except flags.Error as error:
        raise UserError(f"{error}. See --help.") from None
    if others:
        raise UserError(
            f"{others[0]!r} belongs to no flag. Write --name=value, with quotes around text that has spaces."
        )

    def given(group: list[_Flag]) -> dict[str, Any]:
        return {flag.name: flag.convert(values[flag.name].value) for flag in group if values[flag.name].present}

    changes = given(settings)
    changes |= {name: _anchored(name, changes[name]) for name in _PATHS if changes.get(name)}
    return Command(Options(**given(options)), changes)


def _anchored(name: str, value: str) -> str:
    """Make a path absolute, so that a run can resume from any folder. A name that is no path stays as it is."""
    path = user_path(value)
    is_hub_id = name == "contextual_model" and not (path.is_dir() or path.is_absolute() or value.startswith("."))
    if is_hub_id or (name, value) in (("data_dir", SAMPLE), ("init_from", BUNDLED)):
        return value
    if name == "contextual_model":
        with reading(path):
            path.stat()
        if not (path / "config.json").is_file():
            raise UserError(f"--{name}={value} has no config.json. Name the folder that a model was saved in.")
    if re.search("[\ud800-\udfff]", absolute := str(path.absolute())):
        raise UserError(f"--{name}={absolute} has a name that is not valid text in this locale. Rename it.")
    return absolute


def _print_help(groups: dict[str, list[_Flag]]) -> None:
    print(USAGE, end="")
    for title, group in groups.items():
        print(f"\n{title}:", *(f"  --{flag.name:<20} {flag.help}" for flag in group), sep="\n")
