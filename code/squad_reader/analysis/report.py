"""The report: one page that holds its own figures, data, style and scripts."""

import base64
import gzip
import json
from collections.abc import Sequence
from pathlib import Path

import jinja2

from squad_reader.analysis.breakdowns import breakdowns, error_table
from squad_reader.analysis.comparison import difference_table, disagreement_table, settings_table, summary_table
from squad_reader.analysis.curves import curve_plots
from squad_reader.analysis.error_kinds import Kind
from squad_reader.analysis.figures import file_name
from squad_reader.analysis.heat_maps import heat_map
from squad_reader.analysis.outcomes import true_texts
from squad_reader.analysis.question_types import QUESTION_TYPES, question_type
from squad_reader.analysis.runs import Run
from squad_reader.analysis.tables import cell_text
from squad_reader.data.sentences import SENTENCE_RULE

TEMPLATES = Path(__file__).with_name("templates")


def render_report(runs: Sequence[Run]) -> bytes:
    """The page, in UTF-8. A run with no answers appears only in the summary and the curves."""
    scored = [run for run in runs if run.outcomes]
    page = _template().render(
        names=[run.name for run in runs],
        scored=[run.name for run in scored],
        summary=summary_table(runs, _summary_note(runs, scored)),
        settings=settings_table(runs),
        curves=curve_plots(runs),
        **(_analysis(scored) if scored else {}),
    )
    return page.encode(errors="replace")  # A question may hold half of a surrogate pair.


def pack_examples(runs: Sequence[Run]) -> bytes:
    """The questions and all their answers, for examples.js. SQuAD's dev set shrinks to a third."""
    contexts: dict[str, int] = {}
    questions = []
    for outcomes in zip(*(run.outcomes for run in runs), strict=True):
        example = outcomes[0].example
        context = contexts.setdefault(example.context, len(contexts))
        answers = [((o.answer.start, o.answer.end), o.true_span, o.kind.label, round(100 * o.f1, 2)) for o in outcomes]
        questions.append(
            (example.id, example.question, context, question_type(example.question), true_texts(example), answers)
        )
    content = {"contexts": list(contexts), "questions": questions}
    return gzip.compress(json.dumps(content, separators=(",", ":")).encode(), compresslevel=6)


def _analysis(runs: Sequence[Run]) -> dict[str, object]:
    """The sections that need answers."""
    examples = [outcome.example for outcome in runs[0].outcomes]
    return {
        "comparisons": [difference_table(runs), disagreement_table(runs)] if len(runs) > 1 else [],
        "breakdowns": [(breakdown.table(runs), breakdown.plot(runs)) for breakdown in breakdowns(examples)],
        "errors": error_table(runs),
        "heat_maps": [(outcome, heat_map(outcome, inspection)) for outcome, inspection in runs[0].inspections],
        "examples": pack_examples(runs),
    }


def _summary_note(runs: Sequence[Run], scored: Sequence[Run]) -> str:
    notes = []
    if scored:
        notes.append(f"F1 and EM are the official metric, in percent, on {len(scored[0].outcomes):,} questions.")
    for run in runs:
        if not run.outcomes:
            notes.append(f"{run.name} has no checkpoint to score yet.")
        elif run.cost:
            notes.append(f"{run.name} trained on {run.cost.hardware}.")
        elif run.history:
            notes.append(f"{run.name} has not finished training.")
    return " ".join(notes)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        cell_text=cell_text, file_name=file_name, base64=lambda content: base64.b64encode(content).decode()
    )
    environment.globals.update(kinds=list(Kind), question_types=QUESTION_TYPES, sentence_rule=SENTENCE_RULE)
    return environment.get_template("report.html")
