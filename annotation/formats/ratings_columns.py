"""Deciding which column of a ratings table is which, and giving each the name that the checks know."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from annotation.formats import names
from annotation.formats.columns import Columns
from annotation.formats.grid import unnamed
from annotation.formats.names import every_name, folded
from annotation.formats.ratings_frame import EXCLUDED, GROUP, METADATA, PART, PROBABILITY
from annotation.formats.ratings_wide import PER_ITEM, item_columns, one_row_each, rater_columns
from annotation.formats.table import ROW, Table, without_blank_rows
from annotation.formats.text import listed, quoted

FEW_RATERS = 3
OURS = ("step", "order", "choice", "status", "steps", "counterfactual", "cluster")
ITEM_FLAG, RATER_FLAG, LABEL_FLAG, KIND_FLAG = (
    f"Name it with --{role}-column." for role in ("item", "rater", "label", "kind")
)


def known_names(columns: Columns) -> set[str]:
    given = (columns.item, columns.rater, columns.label, columns.kind, *columns.wide, *columns.judges)
    usual = every_name(names.ITEM, names.RATER, names.LABEL, names.KIND, names.SECONDS)
    return usual | {folded(name) for name in given if name} | set(OURS)


def long_table(table: Table, columns: Columns, *, file_rater: str | None) -> Table:
    """One row a rating. `file_rater` is who rated, if the file turns out to hold one rater's labels."""
    table = _without_repeated_header(table.holding(without_blank_rows(table.frame)))
    if table.frame.is_empty():
        table.refuse("holds no ratings")
    given = {"item": columns.item, "rater": columns.rater, "label": columns.label, "kind": columns.kind}
    # Among several files, a flag may be meant for another.
    among_several = file_rater is not None
    roles = {
        role: table.named(name)
        for role, name in given.items()
        if name and (not among_several or has_column(table, name))
    }
    wide = [table.named(name) for name in columns.wide if not among_several or has_column(table, name)]
    if len(set(roles.values()) | set(wide)) < len(roles) + len(set(wide)):
        table.refuse("one column was named for two purposes")
    item = roles.get("item") or table.find("item", names.ITEM, fix=ITEM_FLAG, without=[*roles.values(), *wide])
    if wide and not among_several and roles.keys() - {"item"}:
        table.refuse("--wide is for a column per rater, so it goes with no other column's flag but --item-column.")
    if wide:
        item = item or (unnamed(1) if unnamed(1) in table.frame and unnamed(1) not in wide else None)
        return _wide(table, item, list(dict.fromkeys(wide)))
    taken = [item, *roles.values()]
    rater = roles.get("rater") or table.find("rater", names.RATER, fix=RATER_FLAG, without=taken)
    label = roles.get("label")
    if rater or among_several:
        label = label or table.find("label", names.LABEL, fix=LABEL_FLAG, without=taken)
    if rater and not item and not label and (matrix := _row_for_each_rater(table, rater, columns, roles.get("kind"))):
        return matrix
    if rater and (label or "rater" in roles or folded(rater) != "judge"):
        return _long(table, roles, item=item, rater=rater, label=label)
    if label and item and file_rater and not any(map(names.is_raters_column, table.names)):
        return _one_rater(table, roles, item=item, label=label, rater=file_rater)
    if "label" in roles:
        table.refuse(f"has no column for the rater. {RATER_FLAG} Its columns are {listed(table.names)}.")
    if item is None and unnamed(1) in table.frame:
        item = unnamed(1)
        if _names_raters(table, item, columns) and (matrix := _row_for_each_rater(table, item, columns, None)):
            return matrix
    return _wide(table, item, rater_columns(table, item, columns))


def has_column(table: Table, name: str) -> bool:
    return folded(name) in map(folded, table.names)


def _without_repeated_header(table: Table) -> Table:
    """Files that were joined end to end repeat it."""
    named = [name for name in table.names if name != unnamed(1)]
    if len(named) < 2 or not (table.frame[named[0]] == named[0]).any():
        return table
    return table.holding(table.frame.filter(~pl.all_horizontal(pl.col(name).eq_missing(name) for name in named)))


def _long(table: Table, given: Mapping[str, str], *, item: str | None, rater: str, label: str | None) -> Table:
    its_columns = f"Its columns are {listed(table.names, 30)}."
    if item is None:
        table.refuse(f"has no column for the item. {ITEM_FLAG} {its_columns}")
    if label is None:
        table.refuse(f"has no column for the label. {LABEL_FLAG} For a column per rater, use --wide. {its_columns}")
    if "rater" not in given and folded(rater) == "judge" and _holds_labels(table.frame, rater, item=item, label=label):
        table.refuse(f"{quoted(rater)} could name the rater or hold a judge's labels. Use --rater-column or --wide.")
    roles = {"item": item, "rater": rater, "label": label}
    guessed = [
        f"the {role} from {quoted(name.lower())}"
        for role, name in roles.items()
        if role not in given and folded(name) != role
    ]
    kind = given.get("kind") or table.find("kind", names.KIND, fix=KIND_FLAG, without=roles.values())
    seconds = table.find("seconds", names.SECONDS, fix="Rename all but one.", without=roles.values())
    roles |= {role: name for role, name in (("kind", kind), ("seconds", seconds)) if name}
    roles |= _own_columns(table, OURS, roles)
    notes = [f"Read {', '.join(guessed)}."] if guessed and len(roles) < len(table.names) else []
    spare = [name for name in table.names if name not in roles.values()]
    if "label" not in given and (rivals := names.matching(spare, names.LABEL[1:2])):
        rest = listed(map(str.lower, rivals))
        notes.append(f"The labels are those of {quoted(label.lower())}, not {rest}. To choose, use --label-column.")
    if part := next((name for name in spare if name.lower().replace(" ", "_") == PART), None):
        roles[PART] = part
    # By their exact names, so that an item's field `meta_excluded` is never taken for one.
    roles |= {name: name for name in (GROUP, EXCLUDED, PART) if name in spare}
    return table.holding(_renamed(table, roles, probabilities=True), *notes)


def _holds_labels(frame: pl.DataFrame, name: str, *, item: str, label: str) -> bool:
    return not frame[item].is_duplicated().any() and frame[name].is_in(frame[label].unique().implode()).any()


def _one_rater(table: Table, given: Mapping[str, str], *, item: str, label: str, rater: str) -> Table:
    name = Path(rater).with_suffix("").as_posix()
    if table.frame[item].is_duplicated().any() and not any(has_column(table, own) for own in ("step", "order")):
        table.refuse(f"repeats its items, but has no column for the rater. {RATER_FLAG}")
    note = f"No column names the rater, so the file's name does, with the labels in {quoted(label.lower())} alone."
    table = table.replacing(pl.lit(name).alias("rater"), note=note)
    return _long(table, given, item=item, rater="rater", label=label)


def _wide(table: Table, item: str | None, raters: list[str]) -> Table:
    notes = [f"Each of these columns was read as one rater: {listed(raters, 30)}."]
    if item is None:
        item = "item" if "item" not in table.frame else "item "
        table = table.replacing(pl.int_range(1, pl.len() + 1).cast(pl.String).alias(item))
        notes.append("No column names the items, so they are numbered from 1.")
    about_items = table.holding(table.frame.select(name for name in table.frame if name.name not in raters))
    roles = {"item": item} | _own_columns(about_items, PER_ITEM, {"item": item})
    if others := [name.lower() for name in about_items.names if name not in roles.values()]:
        notes.append(f"These columns were not read as raters: {listed(others, 30)}. To choose, use --wide.")
    return one_row_each(table.holding(table.frame, *notes), _renamed(about_items, roles, probabilities=False), raters)


def _names_raters(table: Table, first: str, columns: Columns) -> bool:
    """Whether a first column without a name holds raters, as in a reliability matrix, rather than items."""
    judges = set(map(folded, columns.judges))

    def any_rater(cells: Iterable[str]) -> bool:
        return any(names.is_raters_column(cell) or folded(cell) in judges for cell in cells)

    if any_rater(table.names):
        return False
    # R1 may as well be a response, so only `rater1` and the like count.
    if any_rater(cell for cell in table.frame[first].drop_nulls().head(1000) if not re.fullmatch(r"[Rr]\W?\d+", cell)):
        return True
    if len(table.names) - 1 > max(table.frame.height, FEW_RATERS):
        table.refuse(
            "has more columns than rows, so its unnamed first column could hold items or raters. "
            f"Say which, with --item-column {first} or --rater-column {first}."
        )
    return False


def _row_for_each_rater(table: Table, rater: str, columns: Columns, kind: str | None) -> Table | None:
    """None unless the table is a reliability matrix, with a column for each item."""
    if table.frame[rater].is_duplicated().any():
        return None
    kind = kind or table.find("kind", names.KIND, fix=KIND_FLAG, without=[rater])
    items = item_columns(table, (rater, kind), columns.missing)
    if not items:
        return None
    notes = [f"Each row was read as one rater, and each of these columns as one item: {listed(items)}."]
    roles = {"rater": rater} | ({"kind": kind} if kind else {})
    about_raters = table.holding(table.frame.drop(items))
    if others := [name.lower() for name in about_raters.names if name not in roles.values()]:
        notes.append(f"These columns were not read as items: {listed(others, 30)}.")
    return one_row_each(table.holding(table.frame, *notes), _renamed(about_raters, roles, probabilities=False), items)


def _own_columns(table: Table, wanted: tuple[str, ...], roles: Mapping[str, str]) -> dict[str, str]:
    found = {own: table.find(own, ((own,),), fix="Rename all but one.", without=roles.values()) for own in wanted}
    return {own: name for own, name in found.items() if name}


def _renamed(table: Table, roles: Mapping[str, str], *, probabilities: bool) -> pl.DataFrame:
    """Columns that already carry our prefixes choose their names first."""
    new = {name: role for role, name in roles.items()}
    for name in sorted(table.names, key=lambda name: not name.startswith(METADATA)):
        if name in new:
            continue
        if probabilities and name.lower().startswith(PROBABILITY) and len(name) > len(PROBABILITY):
            new[name] = PROBABILITY + name[len(PROBABILITY) :]
            if list(new.values()).count(new[name]) == 1:
                continue
        new[name] = metadata_name(name, set(new.values()))
    return pl.DataFrame([*(table.frame[name].alias(new[name]) for name in table.names), table.frame[ROW]])


def metadata_name(name: str, taken: set[str]) -> str:
    """In lower case, so that a header's letter case changes nothing; but `meta_Name` is meant as written."""
    name = name if name.startswith(METADATA) else METADATA + name.lower().removeprefix(METADATA)
    return next(free for n in range(1, len(taken) + 2) if (free := name if n == 1 else f"{name}_{n}") not in taken)


def as_metadata(table: Table, name: str, reason: str | None = None) -> Table:
    """For a column that has one of our names and plainly another meaning."""
    notes = [f"The column {quoted(name)} {reason}, so it is only metadata."] if reason else []
    return table.holding(table.frame.rename({name: metadata_name(name, set(table.names))}), *notes)
