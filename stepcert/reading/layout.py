"""Works out from its first lines how a text table is laid out: separator, header, kinds of column."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from stepcert.reading.columns import ROW_INDEX, Form, Kind, check_width
from stepcert.reading.doubts import DECIMAL_COMMA, decimal_mark, doubt_first_row
from stepcert_numerics.intervals.checking import default_name
from stepcert_theory.errors import InputError

SPACES = " "  # as a separator: any run of white space
GAPS = ("", "NA", "N/A", "n/a", "<NA>", "null", "NULL", "None")  # cells that say that there is no value
_MISSING = re.compile(
    r"|n/?a|<na>|null|none|missing|[-+]?(nan|inf|infinity)|#[a-z/0#]+[!?]?|\?", re.IGNORECASE
)
# A number, perhaps dressed in a way that is refused later by name: 1,234.5, (0.3), $2, 4 kg, tensor(0.1).
_NUMERAL = re.compile(
    r"((tensor|[aA]rray|np\.\w+)\()?[^\w\s]{0,3}\d[\d.,'\s]*+([eE][-+−]?\d+)?(?(1).*|\D{0,6})"
)
_DATE = re.compile(r"\d+\.\d\d?\.\d+\.?")
# A spreadsheet's #N/A or #DIV/0! starts a row of data, not a comment.
_COMMENT = re.compile(r"\s*(#(?![A-Z/0#]+[!?]?([,;\t]|$))|```|\"?sep=)")

NUMERIC = (Kind.NUMBERS, Kind.SOME_NUMBERS)
Row = tuple[int, list[str]]  # the number of its first line, and its cells


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal_mark: str | None  # None while no number has one
    header: list[str] | None
    names: list[str]
    kinds: list[Kind]
    data: list[list[str]]  # the first rows
    first_line: int  # of the data, from 1
    notes: list[str]


def split_rows(
    lines: Iterable[str], separator: str, first_line: int = 1, *, is_cut: bool = False
) -> Iterator[Row]:
    """Each row's trimmed cells, comments left out. An empty line has no cells.

    If the lines are `cut` from longer text, their last row may be incomplete.
    """
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    numbers: list[int] = []  # of the lines of the row at hand

    def uncommented() -> Iterator[str]:
        for number, line in enumerate(lines, first_line):
            if not _COMMENT.match(line):
                numbers.append(number)
                yield line if line.strip(" \n") else ""
        if numbers and not is_cut:
            raise InputError(f"line {numbers[0]} opens a quotation mark that is never closed; close it")

    try:
        for cells in csv.reader(uncommented(), delimiter=separator, skipinitialspace=True):
            yield numbers[0], [cell.strip() for cell in cells]
            numbers.clear()
    except csv.Error:
        raise InputError(
            f"line {numbers[0]} has a cell that is far too long; look for an unclosed quotation mark"
        ) from None


def find_layout(lines: list[str], form: Form) -> Layout:
    separator, rows, width = _find_separator(lines, form.decimal)
    check_width(width)
    full = [(line, cells) for line, cells in rows if len(cells) == width and any(cells)]
    later = [cells for _, cells in full[len(full) // 2 :]]
    numeric = [j for j in range(width) if any(is_numeral(cells[j]) for cells in later)]
    if form.header is False:
        header, first_line = None, next(line for line, cells in rows if any(cells))
    else:
        header, first_line = _find_header(rows, width, numeric, later)
    if form.header and not header:
        first_line, header = next((line + 1, cells) for line, cells in full if line >= first_line)
    data = [cells for line, cells in full if line >= first_line and cells[: len(header or ())] != header]
    named = header or _commented_header(lines[: first_line - 1], separator, width)
    names = [" ".join(name.split()) for name in (named or []) + [""] * width][:width]

    notes = []
    if named and not form.header and any(is_numeral(name) for name in names):
        notes.append(f"The row {separator.join(names)[:40]!r} was read as the header, not as data.")
    columns = [[row[j] for row in data] for j in range(width)]
    kinds = list(map(_kind, names, columns, strict=True))
    if named and width > 1 and names[0] in ("", "Unnamed: 0") and all(map(str.isdigit, columns[0])):
        notes.append("Left out the first column, which has no name and only numbers the rows.")
        names[0], kinds[0] = names[0] or ROW_INDEX * (ROW_INDEX not in names), Kind.ROW_NUMBERS
    numbers = [cells for cells, kind in zip(columns, kinds, strict=True) if kind in NUMERIC]
    if not numbers or not data:
        raise InputError("found no column of numbers; write one row a line, with a number in each cell")
    mark = form.decimal or decimal_mark(numbers, separator)
    if not named and form.header is None:
        notes += doubt_first_row(numbers, mark or ".", first_line)
    names = [name or default_name(j) for j, name in enumerate(names)]
    if named and len(set(names)) < width and _starts_with_labels(data):
        raise InputError(f"line {first_line} looks like a second header; start it with #, or join the two")
    if (
        not named
        and not form.decimal
        and separator == ","
        and width == 2
        and all(DECIMAL_COMMA.fullmatch(",".join(r)) for r in data)
    ):
        notes.append(
            "Read as two columns of whole numbers. If the commas mark decimals, write points instead."
        )
    is_data_like = form.header and not any(map(_is_word, header or ()))  # so its like below is no repeat
    return Layout(separator, mark, None if is_data_like else header, names, kinds, data, first_line, notes)


def _kind(name: str, cells: list[str]) -> Kind:
    if any(map(is_numeral, cells)):
        return Kind.SOME_NUMBERS if {*GAPS, "nan", "NaN"} & set(cells) else Kind.NUMBERS
    if not all(map(_MISSING.fullmatch, cells)):
        return Kind.of_text(cells)
    if not set(cells) <= set(GAPS):
        return Kind.SOME_NUMBERS  # such as NaN or #DIV/0!, which are judged when they are read
    return Kind.NOTHING if name or any(cells) else Kind.PADDING


def _starts_with_labels(data: list[list[str]]) -> bool:
    """pandas writes the second level of its column names, such as 0,1,0,1, as a row of its own."""
    first, later = (data[0], data[-1]) if data else ([], [])
    return all(map(str.isdigit, first)) and len(set(first)) > 1 and not any(map(str.isdigit, later))


def is_numeral(cell: str) -> bool:
    return bool(_NUMERAL.fullmatch(cell)) and not _DATE.fullmatch(cell)


def _is_word(cell: str) -> bool:
    return not is_numeral(cell) and not _MISSING.fullmatch(cell)


def _find_separator(lines: list[str], decimal: str | None) -> tuple[str, list[Row], int]:
    """The first separator that cuts most of the later rows alike, with numbers among the cells."""
    single = fault = None
    text = "".join(lines)
    absent = [separator for separator in "\t;|," if separator not in text]  # which all cut alike
    for separator in ("\t", ";", "|", ",", SPACES):
        if separator in absent[1:] or (separator == decimal and '"' not in text):
            continue
        try:
            rows = list(split_rows(lines, separator, is_cut=True))
        except InputError as error:  # to the wrong separator, a wide row is one overlong cell
            fault = error
            continue
        filled = [cells for _, cells in rows if any(cells)]
        later = filled[len(filled) // 2 :]
        if not any(is_numeral(cell) for cells in later for cell in cells):
            continue
        width = Counter(map(len, later)).most_common(1)[0][0]
        if width > 1:
            return separator, rows, width
        single = single or (separator, rows, 1)
    if fault or single is None:
        raise fault or InputError(
            "found no rows of numbers; write one row a line, "
            "with commas, semicolons, tabs or spaces between cells"
        )
    return single


def _find_header(
    rows: list[Row], width: int, numeric: list[int], later: list[list[str]]
) -> tuple[list[str] | None, int]:
    """The header, if any, and the line after which all must be data. Titles above it are passed over."""
    header: Row | None = None
    above: list[Row] = []
    for line, cells in rows:
        fits = numeric[-1] < len(cells) and not any(cells[width:]) and _fills(cells, later[-1])
        if fits and _names_columns(cells, numeric, later, first=header is None):
            if header is None or not any(above[-1][1]) or (_is_title(header[1]) and not _is_title(cells)):
                header = line, cells
        elif fits and any(is_numeral(cells[j]) for j in numeric):
            break
        above.append((line, cells))
    if header:
        return header[1], header[0] + "".join(header[1]).count("\n") + 1
    for at, cells in above:
        if any(cells) and (any(map(is_numeral, cells)) or not any(map(_is_word, cells))):
            return None, at  # a faulty row of data, refused when it is read
    if above and any(above[-1][1]):
        at, cells = above[-1]
        labels = [row[0] for below, row in rows if below > at and row]
        if len(cells) == width - 1 and labels == [str(k + 1) for k in range(max(len(labels), 3))]:
            return ["", *cells], at + 1  # R's write.table leaves the row numbers without a name
        raise InputError(
            f"line {at} names {sum(map(bool, cells))} of the {width} columns below it; name each column, "
            "or start the line with # if it is a title. Decimal commas need semicolons between cells"
        )
    return None, line


def _is_title(cells: list[str]) -> bool:
    """Or a row of units: anything but plain names."""
    has_units = any(cell in ("", "-") or cell[0] in "([" for cell in cells[1:])
    return has_units or any(" " in cell or "=" in cell or is_numeral(cell) for cell in cells)


def _fills(cells: list[str], typical: list[str]) -> bool:
    return not any(typical[len(cells) :])


def _names_columns(cells: list[str], numeric: list[int], later: list[list[str]], *, first: bool) -> bool:
    own = [cells[j] for j in numeric]
    if len(own) > 1 and numeric[0] == 0 and not own[0]:  # above row labels
        numeric, own = numeric[1:], own[1:]
    if 2 * sum(map(bool, own)) <= len(own):
        return False
    if not any(map(is_numeral, own)):
        return any(map(_is_word, own))
    if not first or not all(_is_word(cell) or cell.isalnum() for cell in own):
        return False
    # pandas numbers the columns of a frame that has no names.
    numbered = own == [str(j) for j in range(len(own))]
    fractional = not all(row[numeric[0]].lstrip("-").isdigit() for row in later)
    return any(map(_is_word, own)) or (numbered and (fractional or len(own) > 3 or not cells[0]))


def _commented_header(lines: list[str], separator: str, width: int) -> list[str] | None:
    """`numpy.savetxt` writes its header as a comment."""
    if not lines or not lines[-1].startswith("#") or ":" in lines[-1] or "=" in lines[-1]:
        return None
    _, cells = next(split_rows([lines[-1].lstrip("#")], separator, is_cut=True), (0, []))
    return cells if len(cells) == width and not any(map(is_numeral, cells)) else None
