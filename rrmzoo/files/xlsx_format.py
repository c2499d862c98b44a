"""Excel workbooks, in which each sheet is a table. Formulas give their saved values."""

import zipfile
from contextlib import ExitStack
from pathlib import Path

from python_calamine import CalamineWorkbook, CellError

from rrmzoo.files.stored import Stored
from rrmzoo.files.tables.cells import MAX_BYTES, Block, table_of
from rrmzoo.files.tables.table import Table
from solvers.errors import InputError


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "e0" if text[-4:-3] == "." else text  # 1.234 has no thousands separator
    return cell.value if isinstance(cell, CellError) else str(cell)


def _table(book: CalamineWorkbook, name: str, header: bool | None) -> Table | Stored | None:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(preserve_errors=True)
    block = Block.of((list(map(_text, row)) for row in rows), (sheet.start or (0,))[0] + 1)
    try:
        return table_of(f"sheet {name!r}", [block], header)
    except InputError as error:  # it matters only if this sheet is the one to read
        return Stored.unreadable(str(error))


def open_arrays(
    path: Path, stack: ExitStack, header: bool | None = None
) -> dict[str, Table | Stored]:
    """Return the sheets that hold numbers, by name."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks past the limit of 1 GiB; save it as .npy or .h5.")
    file = stack.enter_context(path.open("rb"))
    book = CalamineWorkbook.from_filelike(file)
    tables = {name: _table(book, name, header) for name in book.sheet_names}
    return {name: table for name, table in tables.items() if table is not None}
