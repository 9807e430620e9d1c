"""NumPy's .npy and .npz files. Nothing in them is ever unpickled."""

import warnings
from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

import numpy as np

from catalog.errors import CatalogError, InputError
from catalog.fields import PREFIX, plain
from catalog.formats.arrays.entries import ENTRIES, Array, numeric
from catalog.formats.arrays.named import from_document
from catalog.formats.arrays.tensors import to_named_arrays
from catalog.formats.options import ReadOptions, Written
from catalog.formats.shared.reading import PICKLE_REFUSAL, check_unpacked_size
from catalog.formats.shared.writing import FLOATS_NOTE, UNIFORM_NOTE, has_probabilities
from catalog.theory.validation import Draft


def read(content: bytes, options: ReadOptions) -> Iterator[Draft]:
    arrays = arrays_in(content)
    for array in arrays.values():
        ENTRIES.require(array.size, "an array")
    yield from_document(arrays, options)


def arrays_in(content: bytes) -> dict[str, Array]:
    """The arrays of an .npy or .npz file, by name."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _arrays(content)
    except CatalogError:
        raise
    except Exception as error:  # Damage surfaces from zipfile, zlib, tokenize and NumPy alike.
        if "allow_pickle" in str(error):
            raise InputError(PICKLE_REFUSAL) from None
        raise InputError(
            "this is no whole .npy or .npz file; is it cut short or damaged?"
        ) from None


def _arrays(content: bytes) -> dict[str, Array]:
    if not content.startswith(b"PK"):
        return {"T": np.lib.format.read_array(BytesIO(content), allow_pickle=False)}
    with ZipFile(BytesIO(content)) as archive:
        members = archive.infolist()
        if any(member.filename.endswith(".pkl") for member in members):
            raise InputError(PICKLE_REFUSAL)
        if not all(member.filename.endswith(".npy") for member in members):
            raise InputError("this is a zip archive of other files, not an .npz; unpack it first")
        check_unpacked_size(archive)
        if {"format.npy", "shape.npy", "data.npy"} <= set(archive.namelist()):
            return {"T": _sparse(content)}
        return {
            member.filename.removesuffix(".npy"): np.lib.format.read_array(
                archive.open(member), allow_pickle=False
            )
            for member in members
        }


def _sparse(content: bytes) -> Array:
    """What `scipy.sparse.save_npz` wrote."""
    from scipy.sparse import load_npz

    matrix = load_npz(BytesIO(content))
    # SciPy follows the indices of a compressed matrix unchecked.
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return numeric(matrix)


def write(draft: Draft, name: str | None) -> Written:
    arrays, file = to_named_arrays(draft), BytesIO()
    arrays |= {PREFIX + key: np.array(plain(each)) for key, each in (draft.fields or {}).items()}
    np.savez_compressed(file, **arrays)  # type: ignore[arg-type]
    notes = []
    if "exact" in arrays or "exact_start" in arrays:
        notes.append(FLOATS_NOTE)
    if not has_probabilities(draft):
        notes.append(UNIFORM_NOTE)
    return Written(file.getvalue(), tuple(notes))
