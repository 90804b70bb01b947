"""A report as a LaTeX document. Its tables need only array and booktabs, and fit a paper's own floats."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace

from annotation.reports.pages.blocks import Block, Bullets, Examples, Paragraph, Table
from annotation.reports.pages.document import Document

PREAMBLE = r"""\documentclass[10pt]{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{array}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\IfFileExists{booktabs.sty}{\usepackage{booktabs}}{\def\toprule{\hline}\def\midrule{\hline}\def\bottomrule{\hline}}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\raggedbottom
\sloppy
\begin{document}"""
SPECIAL = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\ or \item they would be arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "“": "{``}",
    "”": "{''}",
    "‘": "{`}",
    "’": "{'}",
    "–": "{--}",
    "—": "{---}",
    "…": r"\ldots{}",
    "−": "$-$",
    "×": r"$\times$",
    "†": r"\dag{}",
    "ε": r"$\varepsilon$",
    "€": r"\texteuro{}",
}
# The Latin letters that pdfLaTeX has no glyph for. It has none for other scripts, which appear as code points.
UNPRINTABLE = "ĦħĸĿŀŉŦŧſ"
MAX_PLAIN_COLUMNS = 8
MAX_HEADING_WORD = 13
ROWS_A_PAGE = 20


def latex_page(document: Document) -> str:
    parts = [PREAMBLE, f"\\section*{{{_escaped(document.title)}}}", _escaped(document.subtitle)]
    for question, lines in document.answers.items():
        parts.append(f"\\subsection*{{{_escaped(question)}}}")
        parts += (f"\\textbf{{{_escaped(lead)}}} " * bool(lead) + _escaped(text) for lead, text in lines)
    if document.warnings:
        parts += [r"\subsection*{Read with care}", _bullets(document.warnings)]
    for section in document.sections:
        parts.append(f"\\subsection*{{{_escaped(section.title)}}}")
        parts += (part for block in section.blocks for part in _block(block))
    return "\n\n".join(filter(None, [*parts, r"\end{document}"])) + "\n"


def _block(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield _escaped(block.text)
    elif isinstance(block, Bullets):
        yield _bullets(block.lines)
    elif isinstance(block, Table):
        for start in range(0, len(block.rows), ROWS_A_PAGE):
            yield _table(replace(block, rows=block.rows[start : start + ROWS_A_PAGE]))
    elif isinstance(block, Examples):
        yield f"\\textbf{{{_escaped(block.caption)}}}"
        for one in block.examples:
            yield _escaped(f"{one.heading}. {one.verdicts}")
            yield _bullets(f"{name}: {text}" for name, text in one.passages)


def _table(table: Table) -> str:
    count, noted = len(table.header) - 1, any(row.note for row in table.rows)
    first = 0.42 if noted and count <= 3 and not table.legend else 0.24 if count <= MAX_PLAIN_COLUMNS else 0.16
    # A column is as wide as its longest word needs, and at least wide enough to wrap a heading.
    needs = [max(6, *(len(part) for row in table.rows for part in row.parts[n][:2])) for n in range(count)]
    words = (min(max(map(len, text.split()), default=0), MAX_HEADING_WORD) for text in table.header[1:])
    needs = list(map(max, needs, words))
    columns = _column(first, "raggedright") + "".join(
        _column((1 - first) * n / sum(needs), "raggedleft") for n in needs
    )
    lines = [
        r"\begin{minipage}{\linewidth}",
        f"\\textbf{{{_escaped(table.caption)}}}\\par\\smallskip",
        r"\small\setlength{\tabcolsep}{3pt}" if count <= MAX_PLAIN_COLUMNS else r"\tiny\setlength{\tabcolsep}{1pt}",
        f"\\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(_escaped, table.header)) + r" \\",
        r"\midrule",
    ]
    for row in table.rows:
        note = f"\\newline{{\\scriptsize {_escaped(row.note)}}}" if row.note else ""
        cells = (_escaped(value) + f" \\mbox{{{_escaped(limits)}}}" * bool(limits) for value, limits, _ in row.parts)
        lines.append(" & ".join([_escaped(row.name) + note, *cells]) + r" \\")
    lines += [r"\bottomrule", r"\end{tabular}\par\smallskip", f"\\footnotesize {_escaped(table.note)}"]
    return "\n".join([*lines, r"\end{minipage}\medskip"])


def _column(share: float, side: str) -> str:
    return f">{{\\{side}\\arraybackslash}}p{{\\dimexpr{share - 0.0005:.3f}\\linewidth-2\\tabcolsep}}"


def _bullets(lines: Iterable[str]) -> str:
    items = [f"\\item {_escaped(line)}" for line in lines]
    return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]) if items else ""


def _escaped(text: str) -> str:
    plain = unicodedata.normalize("NFC", " ".join(text.split()))
    # Empty braces keep -- and '' from becoming a dash and a quotation mark.
    return "".join(
        _character(c) + "{}" * (c in "-'," and c == after) for c, after in zip(plain, f"{plain[1:]} ", strict=False)
    )


def _character(character: str) -> str:
    if character in SPECIAL:
        return SPECIAL[character]
    printable = character <= "\u017f" and character.isprintable() and character not in UNPRINTABLE
    return character if printable else f"\\textless{{}}U+{ord(character):04X}\\textgreater\\allowbreak{{}}"
