"""What `catalog sample` writes as JSON or as an .npz file."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from catalog.errors import InputError
from catalog.formats.data.trials import Readings, from_tokens
from catalog.formats.shared.reading import expecting

_OBJECT = re.compile(r'\s*+\{\s*+"')
_SAMPLE = "a sample as `catalog sample` writes it"


def from_json(text: str) -> Readings | None:
    """The trials in a sample's JSON; None if the text is no JSON object."""
    if not _OBJECT.match(text):
        return None
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(
            f"its JSON is cut short, or is not {_SAMPLE}; save the data as a list, text or CSV"
        ) from None
    return from_sample(document)


def from_sample(sample: Mapping[str, Any]) -> Readings:
    """`tokens` has a row of indices into `symbols` for each trial. Alone, `symbols` is a trial."""
    if "symbols" not in sample or not ("tokens" in sample or "length" in sample):
        raise InputError(
            f"it is not {_SAMPLE}, with `tokens` and `symbols`; "
            "save the sequence by itself, with numpy.save or as text"
        )
    with expecting(_SAMPLE):
        symbols = list(map(str, sample["symbols"]))
        if "tokens" not in sample:
            return from_tokens([symbols])
        tokens = np.atleast_2d(sample["tokens"])
        count, length = tokens.shape
    if tokens.dtype.kind not in "iu" or ((tokens < 0) | (tokens >= len(symbols))).any():
        raise InputError(f"its `tokens` must be indices into its {len(symbols):,} `symbols`")
    return Readings(symbols, tokens.ravel().astype(np.intp), [length] * count)
