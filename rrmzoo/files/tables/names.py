"""What a header's names say: axes, patterns, and real and imaginary parts."""

import re
import string
from collections import Counter
from collections.abc import Collection, Sequence

_SYNONYMS = {
    "sample": "snapshot realisation realization drop trial slot time",
    "rx": "receiver",
    "tx": "transmitter",
    "user": "ue",
    "station": "bs basestation cell sector",
    "subcarrier": "sc subband subchannel rb prb",
    "antenna": "ant",
}
_COUNTER = re.compile(r"(s|id|idx|ind|index|no|num|number)$")
_PART = re.compile(r"(?<![a-z])(?:(real|re)|(imaginary|imag|im))(?![a-z])")
_LETTER = re.compile(r"(?<![a-z])[a-z](?![a-z])")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def is_unnamed(name: str) -> bool:
    """Return whether a name is empty, or is what pandas calls a column whose name was."""
    return not name or name.startswith("Unnamed: ")


def axis_columns(names: Sequence[str], axes: Collection[str]) -> dict[str, int]:
    """Return the position of the column that counts each axis, for those that have one."""
    words = [re.sub(r"[\W_]", "", name).casefold() for name in names]
    positions = {form: n for n, word in enumerate(words) for form in (_COUNTER.sub("", word), word)}
    found = {
        axis: [positions[w] for w in (axis, *_SYNONYMS.get(axis, "").split()) if w in positions]
        for axis in axes
    }
    return {axis: columns[0] for axis, columns in found.items() if columns}


def _pattern(name: str) -> str:
    return _NUMBER.sub("#", name.casefold())


def by_rarity(names: Sequence[str]) -> list[str]:
    """Return the names with those of the rarest patterns first, so that a short list shows them."""
    frequency = Counter(map(_pattern, names))
    return sorted(names, key=lambda name: frequency[_pattern(name)])


def have_one_pattern(names: Sequence[str]) -> bool:
    """Return whether the names differ only in their numbers, or in a letter that runs a, b, c."""
    patterns = list(map(_pattern, names))
    if len({re.sub(r"[\s_]", "", pattern) for pattern in set(patterns)}) == 1:
        return True
    letters = "".join("".join(_LETTER.findall(pattern)[-1:]) for pattern in patterns)
    lettered = len(letters) == len(names) and string.ascii_lowercase.startswith(letters)
    return lettered and len({_LETTER.sub("#", pattern) for pattern in patterns}) == 1


def ascend(names: Sequence[str]) -> bool:
    """Return whether the names are in the order of their numbers."""
    numbers = [tuple(map(int, re.findall(r"\d+", name))) for name in names]
    return numbers == sorted(numbers)


def in_c_order(names: Sequence[str], axes: Sequence[str]) -> bool:
    """Return whether names such as h12 or rx1_tx2 agree with a sample flattened in C order."""
    mentioned = re.findall(rf"({'|'.join(axes)})[ _]?\d", names[0].casefold())
    return ascend(names) and mentioned == list(axes[len(axes) - len(mentioned) :])


def complex_pairs(names: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Return the positions of each real and imaginary part by their common name, if all pair up."""
    parts: dict[str, dict[int | None, int]] = {}
    for position, name in enumerate(names):
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).casefold()
        if (part := _PART.search(words)) is None:
            return {}
        parts.setdefault(_PART.sub("", words), {})[part.lastindex] = position
    if 2 * len(parts) != len(names) or any(len(pair) < 2 for pair in parts.values()):
        return {}
    return {name: (pair[1], pair[2]) for name, pair in parts.items()}
