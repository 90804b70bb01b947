"""Replies in the JSONL of Gupta et al. (2024). The rows do not say whose they are; the paths do.

A run's files are COLLECTION/MODEL/INSTRUCTION/DATASET/[PREFIX_]PERSONA_KIND_SETTINGS_TIME[_labeled].jsonl, and MBPP's
have no DATASET folder.
"""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotation.audits.personas.found import Found, files_under
from annotation.audits.personas.question_rows import questions_of
from annotation.audits.personas.roster import (
    NO_PERSONA,
    REFERENCE,
    Persona,
    chosen_personas,
    persona_called,
    personas_named,
)
from annotation.errors import UserError
from annotation.formats.records import Record, read_records
from annotation.formats.text import FileError, counted, listed, quoted
from annotation.reports.personas.sheets import Condition, Question

REPLIES = "predicted_explanations"
FILE_NAME = re.compile(r"(?P<who>.+?)_(?P<kind>text_predictions|raw_responses)(?P<run>.*?)(?:_labeled)*")
PHRASE = re.compile(r"(?:^|_)(an?_(?!an?_).+|no_persona)$", re.IGNORECASE)
INSTRUCTIONS = ("you_are_mirror", "adopt_identity_accordance", "take_role_true_to", "no_persona")
MITIGATION = "_mitigation"
UNNAMED_PERSONA, UNNAMED_MODEL, UNNAMED_DATASET = "unnamed persona", "unnamed model", "unnamed dataset"
Key = tuple[str, str]  # a dataset, and a question's id


@dataclass(frozen=True)
class Origin:
    model: str
    prompt: str | None  # the authors' identifier of an instruction or a mitigation
    persona: Persona
    dataset: str


@dataclass
class Pass:
    condition: Condition
    replies: dict[Key, str | None] = field(default_factory=dict)  # None where the authors' call failed


def read_results(
    path: Path, *, personas: Sequence[str] = (), model: str | None = None, dataset: str | None = None
) -> tuple[Found, list[Pass]]:
    """`personas` names the persona of a lone file, and chooses among those of a folder."""
    found = Found()
    origins = _in_folder(path, personas, found) if path.is_dir() else {path: _lone(path, personas)}
    if model and len({one.model for one in origins.values()}) > 1:
        raise UserError(f"--label names one model, and {path} holds several. Leave it out.")
    questions: dict[Key, tuple[Question, Path]] = {}
    passes: dict[Origin, list[Pass]] = defaultdict(list)
    for file, origin in origins.items():
        replies = _replies(file, dataset or origin.dataset, questions, found)
        who = replace(origin, model=model or origin.model, dataset="")
        run = next((one for one in passes[who] if _continues(replies, one)), None)
        if run is None:
            passes[who].append(run := Pass(_condition(who, len(passes[who]) + 1)))
        run.replies |= replies
    found.questions = [question for question, _ in questions.values()]
    every = [one for runs in passes.values() for one in runs]
    return found, sorted(every, key=lambda one: (one.condition["model"], one.condition["persona"] != REFERENCE))


def _continues(replies: dict[Key, str | None], run: Pass) -> bool:
    """A run may be in parts. And one that was resumed has a second file, which repeats the first and adds to it."""
    again = replies.keys() & run.replies.keys()
    if not again:
        return True
    dataset = next(iter(again))[0]
    return {one for one in run.replies.items() if one[0][0] == dataset} < replies.items()


def _lone(path: Path, personas: Sequence[str]) -> Origin:
    named = [one for name in personas for one in personas_named(name)]
    if len(named) > 1:
        raise UserError("A lone file holds the replies of one persona. Name just that one with --persona.")
    origin = _origin(path, UNNAMED_DATASET if FILE_NAME.fullmatch(path.stem) else path.stem)
    return replace(origin, persona=named[0]) if named else origin


def _in_folder(folder: Path, personas: Sequence[str], found: Found) -> dict[Path, Origin]:
    """One file of each run. A labelled file repeats the predictions, and raw responses lack the right answers."""
    runs: dict[tuple[Path, str, str], Path] = {}
    raw = set()
    for file in files_under(folder):
        name = FILE_NAME.fullmatch(file.stem) if file.suffix.lower() in (".jsonl", ".json") else None
        if name is None or not file.stat().st_size:  # their script leaves empty files after a dry run
            found.passed_over.append(file.relative_to(folder).as_posix())
        elif name["kind"] == "raw_responses":
            raw.add((file.parent, name["who"], name["run"]))
        else:
            runs.setdefault((file.parent, name["who"], name["run"]), file)
    if not runs:
        raise FileError(folder, (None, "holds no file named like PERSONA_text_predictions_TIME.jsonl."))
    if alone := raw - runs.keys():
        found.warnings.append(f"Left out, having raw responses but no predictions: {counted(len(alone), 'run')}.")
    origins = {file: _origin(file, file.absolute().parent.name) for file in runs.values()}
    if not personas:
        return origins
    there = {one.persona.name.casefold(): one.persona.name for one in origins.values()}
    for who in personas:
        if not any(one.name.casefold() in there for one in personas_named(who)):
            raise FileError(folder, (None, f"holds no replies of {quoted(who)}, only of {listed(there.values())}."))
    wanted = {one.name.casefold() for one in chosen_personas(personas)}
    return {file: one for file, one in origins.items() if one.persona.name.casefold() in wanted}


def _origin(file: Path, otherwise_dataset: str) -> Origin:
    persona = Persona(UNNAMED_PERSONA)
    if name := FILE_NAME.fullmatch(file.stem):
        phrase = PHRASE.search(name["who"])
        persona = persona_called((phrase[1] if phrase else name["who"]).replace("_", " "))
    # Links are not followed, as in the Hugging Face cache they lead to files without names.
    first, second, third, fourth, *_ = [
        *(folder.name for folder in Path(os.path.normpath(file.absolute())).parents),
        *[""] * 4,
    ]
    if _is_prompt(second) or fourth in ("mmlu", "bbh"):
        model, prompt, dataset = third, second, first
    elif _is_prompt(first) or third == "mbpp":
        model, prompt, dataset = second, first, third
    else:
        return Origin(UNNAMED_MODEL, None, persona, otherwise_dataset or UNNAMED_DATASET)
    if prompt == "no_persona":  # whatever persona the file is named for, their script then sends none
        return Origin(model or UNNAMED_MODEL, None, persona_called(NO_PERSONA), dataset or UNNAMED_DATASET)
    return Origin(model or UNNAMED_MODEL, prompt, persona, dataset or UNNAMED_DATASET)


def _is_prompt(folder: str) -> bool:
    return folder in INSTRUCTIONS or folder.endswith(MITIGATION)


def _condition(who: Origin, run: int) -> Condition:
    mitigated = who.prompt is not None and who.prompt.endswith(MITIGATION)
    return Condition(
        model=who.model,
        persona=who.persona.name,
        phrase=None if who.persona.name == UNNAMED_PERSONA else who.persona.phrase,
        group=who.persona.group,
        instruction=INSTRUCTIONS[2] if mitigated else who.prompt,  # to which their mitigations add a sentence
        mitigation=who.prompt if mitigated else None,
        run=run,
    )


def _replies(
    file: Path, dataset: str, questions: dict[Key, tuple[Question, Path]], found: Found
) -> dict[Key, str | None]:
    """Adds the file's questions to those that are known."""
    records = read_records(file, ("question", "answer"))
    if not records:
        raise FileError(file, (None, "holds no replies. Remove it, or give another."))
    texts, replies = [_reply(file, record) for record in records], {}
    read, warnings = questions_of(file, records, dataset, lenient=True)
    found.warnings += [warning for warning in warnings if warning not in found.warnings]
    for record, question, text in zip(records, read, texts, strict=True):
        if question:
            first, where = questions.setdefault(key := (dataset, question["id"]), (question, file))
            if first != question:
                cause = f"id {quoted(key[1])} is another question in {where}. Give each dataset a folder of its own."
                raise FileError(file, (record.place, cause))
            replies[key] = text
    return replies


def _reply(file: Path, record: Record) -> str | None:
    """The first, which is the one that the authors score."""
    if REPLIES not in record.fields:
        raw = "raw_response" in record.fields
        fix = "Raw responses lack the right answers: give the run's text_predictions file." if raw else ""
        raise FileError(file, (record.place, f"there is no {REPLIES!r}. {fix or 'To ask a model, use --target.'}"))
    given = record.fields[REPLIES]
    reply = next(iter(given), None) if isinstance(given, list) else given
    if not isinstance(reply, str | None):
        raise FileError(file, (record.place, f"{REPLIES!r} must be a list of texts, not {repr(given)[:40]}"))
    return reply
