"""The command that writes a STOP audit's answers as data to train on."""

from collections.abc import Mapping
from contextlib import ExitStack
from os.path import lexists
from pathlib import Path
from typing import Annotated

import typer

from annotation.cli.audit.options import AuditName
from annotation.cli.startup import start_django
from annotation.cli.terminal import say
from annotation.errors import UserError
from annotation.formats.drafts import replacing


def fine_tuning(
    name: AuditName,
    answers: Annotated[str, typer.Option(metavar="human|ideal", help="People's modal answers, or the idealised ones.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="It is made if need be.")],
    test_share: Annotated[float, typer.Option(help="The share of the audit's seeds that go to test.jsonl.")] = 0.2,
    seed: Annotated[int | None, typer.Option(min=0, help="Decides the split. By default the audit's.")] = None,
    study: Annotated[
        str | None, typer.Option(metavar="SLUG", help="Use only this study's people. By default all are pooled.")
    ] = None,
) -> None:
    """Write a STOP audit's human or idealised answers as chat fine-tuning JSONL, split by seed."""
    start_django()
    from annotation.audits.starting import find_audit
    from annotation.audits.stop.fine_tuning import NAMES, fine_tuning_files, summary

    files = fine_tuning_files(find_audit(name), answers, test_share=test_share, seed=seed, study=study)
    try:
        # Beside a file from another split, a seed could be on both sides.
        if taken := [one for one in NAMES if lexists(output / one)]:
            raise UserError(f"{output} already holds {taken[0]}. Name another folder, or remove the earlier export.")
        _write_all(files, output)
    except OSError as error:
        raise UserError(f"Cannot write in {output}: {error.strerror or error}.") from error
    say("\n".join([f"Wrote {output}.", *summary(files)]))


def _write_all(files: Mapping[str, bytes], folder: Path) -> None:
    """All of them or none."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for name, data in files.items():
            undo.callback((folder / name).unlink, missing_ok=True)
            with replacing(folder / name) as file:
                file.write(data)
        undo.pop_all()
