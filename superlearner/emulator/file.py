"""The .emulator file. docs/reference/file-format.md describes it, and `migrations` opens its earlier versions."""

import json
import os
import zipfile
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from superlearner.candidates import Choice
from superlearner.emulator.curves.crossing import Crossing
from superlearner.emulator.findings import pack_findings, unpack_findings
from superlearner.emulator.migrations import MIGRATIONS
from superlearner.emulator.outputs import KINDS
from superlearner.emulator.outputs.curve import Curve
from superlearner.emulator.outputs.number import Number
from superlearner.emulator.recipe import Recipe
from superlearner.emulator.space import Input, Space
from superlearner.emulator.trained import Record, TrainedOutput
from superlearner.emulator.uncertainty import ErrorModel
from superlearner.errors import InputError
from superlearner.notes import Note
from superlearner.predictors import pack, rebuild, require, require_indices, require_shape
from superlearner.storage import MALFORMED, MANIFEST, MAX_ARCHIVE_BYTES, Archive, describe_disk_error, to_json, upgraded

if TYPE_CHECKING:
    from superlearner.emulator.emulator import Emulator

FORMAT, VERSION = "superlearner-emulator", 2
GAP = 1e300  # stands where a curve has no value, since every stored number is finite
STUDIES = ("formulas", "uncertain", "limits", "observations", "priors", "posterior")  # dicts that a file may lack
_PLAIN_FIELDS = {"versions": dict, "name": str, "labels": dict, "units": dict, "source": dict, "scenarios": dict}


def to_archive(emulator: Emulator) -> Archive:
    for name in ("uncertain", "priors"):
        if any(hasattr(each, "ppf") or isinstance(each, pd.Series) for each in dict(getattr(emulator, name)).values()):
            raise InputError(f"`{name}` can be saved only as plain values, such as {{'about': 2.5, 'sd': 0.3}}.")
    arrays = {"table.parquet": frame_to_array(emulator.frame), "settings": emulator.output().settings}
    if emulator.unfolded is not None:
        arrays["unfolded.parquet"] = frame_to_array(emulator.unfolded)
    if emulator.test_frame is not None:
        arrays["test.parquet"] = frame_to_array(emulator.test_frame)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        **{name: getattr(emulator, name) for name in (*_PLAIN_FIELDS, *STUDIES, "ranges")},
        "notes": [{"text": note, **getattr(note, "__dict__", {})} for note in emulator.notes],
        "recipe": emulator.recipe.to_dict(),
        "inputs": [asdict(each) for each in emulator.space],
        "outputs": [_pack_output(each, f"output{k}/", arrays) for k, each in enumerate(emulator.trained.values())],
        "scores": _pack_scores(emulator.scores),
        "checks": _pack_scores(emulator.checks),
        "findings": pack_findings(emulator.findings, "finding", arrays),
    }
    if emulator.will_run and emulator.will_run_scores is not None:
        manifest["will_run"] = _pack_output(emulator.will_run, "will_run/", arrays)
        manifest["will_run_scores"] = _pack_scores(emulator.will_run_scores)
    return Archive(json.loads(to_json(manifest)), arrays)


def read(source: str | os.PathLike[str] | IO[bytes]) -> dict[str, Any]:
    """The fields of the Emulator that a file holds."""
    file = Path(os.path.expanduser(source)) if isinstance(source, str | os.PathLike) else source
    name = Path(getattr(file, "name", "The file")).name
    try:
        archive = Archive.read(file)
        if archive.manifest.get("format") != FORMAT:
            raise InputError("it is a zip file of something else")
        return _unpack(upgraded(archive, archive.manifest["version"], VERSION, MIGRATIONS))
    except OSError as error:
        raise InputError(f"'{name}' could not be opened: {describe_disk_error(error)}.") from error
    except InputError as error:
        raise InputError(f"'{name}' cannot be opened as an emulator: {str(error).rstrip('.')}.") from error
    except (*MALFORMED, pa.ArrowException) as error:
        raise InputError(f"'{name}' cannot be opened as an emulator: it is damaged. Use another copy.") from error


def is_emulator(name: str, file: Path | IO[bytes]) -> bool:
    """By its name, so that a damaged one is reported as such; or else by its content."""
    if name.lower().endswith(".emulator"):
        return True
    try:
        with zipfile.ZipFile(file) as archive:
            return {MANIFEST, "table.parquet"} <= set(archive.namelist())
    except OSError, ValueError, NotImplementedError, zipfile.BadZipFile:
        return False


def frame_to_parquet(frame: pd.DataFrame) -> bytes:
    plain = frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "object"], "str"))
    labelled = list(plain.select_dtypes("category"))
    for name in labelled:
        plain[name] = plain[name].cat.rename_categories(str)
    return plain.to_parquet(index=False, compression="zstd", use_dictionary=labelled)


def frame_to_array(frame: pd.DataFrame) -> np.ndarray:
    return np.frombuffer(frame_to_parquet(frame), np.uint8)


def frame_from_array(content: np.ndarray) -> pd.DataFrame:
    file = pq.ParquetFile(pa.BufferReader(pa.py_buffer(content)))
    size = sum(file.metadata.row_group(k).total_byte_size for k in range(file.num_row_groups))
    if max(size, file.metadata.num_rows * file.metadata.num_columns * 4) > MAX_ARCHIVE_BYTES:
        raise InputError("its table is larger than the limit")
    return file.read().to_pandas()


def _pack_output(trained: TrainedOutput, folder: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    learned = {each.name: getattr(trained, each.name) for each in fields(Record)}
    record = _with_observed(Record(**learned), lambda observed: np.nan_to_num(observed, nan=GAP))
    if not trained.kind.several and isinstance(trained.errors, ErrorModel):
        record = replace(record, error_model=trained.errors)
    packed, parts = pack(record, folder)
    described, kind_parts = pack(trained.kind, f"{folder}kind/")
    arrays |= parts | kind_parts
    return {
        "kind": next(name for name, kind in KINDS.items() if kind is type(trained.kind)),
        "described": described,
        "record": packed,
        "candidates": [choice.to_dict() for choice in trained.choices],
        "meta": trained.meta.to_dict() if isinstance(trained.meta, Choice) else trained.meta,
        "crossing": trained.crossing and {"curve": trained.crossing.curve.name, "level": trained.crossing.level},
        "state": trained.state and _pack_output(trained.state, f"{folder}state/", arrays),
    }


def _with_observed(record: Record, change: Callable[[np.ndarray], np.ndarray]) -> Record:
    wild = record.wild and replace(record.wild, observed=change(record.wild.observed))
    return replace(record, observed=change(record.observed), wild=wild)


def _pack_scores(scores: pd.DataFrame) -> dict[str, list[Any]]:
    return {name: [None if pd.isna(value) else value for value in column] for name, column in scores.items()}


def _unpack(archive: Archive) -> dict[str, Any]:
    manifest, arrays = archive.manifest, dict(archive.arrays)
    frame, recipe = frame_from_array(arrays["table.parquet"]), Recipe(**manifest["recipe"])
    space = Space(tuple(_unpack_input(each) for each in manifest["inputs"]))
    settings, scores = arrays["settings"].astype(float), _unpack_scores(manifest["scores"])
    require_shape(settings, None, len(space))
    require(len(space) > 0 and not np.isinf(settings).any(), "its settings are not finite")
    typed = all(isinstance(manifest[name], kind) for name, kind in _PLAIN_FIELDS.items())
    require(typed, "a value is of the wrong kind")
    outputs = [_unpack_output(each, arrays, space, settings, len(frame)) for each in manifest["outputs"]]
    names = tuple(each.name for each in outputs)
    for position, stored in enumerate(each.get("crossing") for each in manifest["outputs"]):
        if stored:
            curve = outputs[names.index(stored["curve"])]
            require(isinstance(curve.kind, Curve) and type(outputs[position].kind) is Number, "a part is missing")
            outputs[position] = replace(outputs[position], crossing=Crossing(curve, float(stored["level"])))
    agree = names == recipe.outputs and set(scores["output"]) == set(names) and {*space.names, *names} <= set(frame)
    require(bool(names) and agree, "its parts name different columns")
    plain = {name: manifest[name] for name in _PLAIN_FIELDS} | {name: dict(manifest.get(name, {})) for name in STUDIES}
    if "will_run" in manifest:
        plain["will_run"] = _unpack_output(manifest["will_run"], arrays, space, settings, len(frame))
        plain["will_run_scores"] = _unpack_scores(manifest["will_run_scores"])
    return plain | {
        "frame": frame,
        "recipe": recipe,
        "space": space,
        "trained": dict(zip(names, outputs, strict=True)),
        "scores": scores,
        "checks": _unpack_scores(manifest["checks"]),
        "notes": [Note(**each) for each in manifest["notes"]],
        "test_frame": frame_from_array(arrays["test.parquet"]) if "test.parquet" in arrays else None,
        "unfolded": frame_from_array(arrays["unfolded.parquet"]) if "unfolded.parquet" in arrays else None,
        "ranges": space.stored_ranges(manifest["ranges"]),
        "findings": unpack_findings(manifest.get("findings", []), arrays),
    }


def _unpack_input(stored: dict[str, Any]) -> Input:
    tuples: dict[str, Any] = {name: tuple(stored[name]) for name in ("levels", "allowed", "run_at")}
    each = Input(**stored | tuples)
    known = each.kind in (("flag", "category") if each.levels else ("number", "whole"))
    require(known and each.allowed == tuple(range(len(each.levels))), "an input is of an unknown kind")
    require(bool(np.isfinite([each.low, each.high]).all()) and each.low <= each.high, "an input has no range")
    return each.on_scale(bool(each.log))


def _unpack_output(
    stored: dict[str, Any], arrays: dict[str, np.ndarray], space: Space, settings: np.ndarray, table_rows: int
) -> TrainedOutput:
    kind = rebuild(stored["described"], KINDS[stored["kind"]], arrays)
    record = rebuild(stored["record"], Record, arrays)
    record = _with_observed(record, lambda observed: np.where(observed == GAP, np.nan, observed))
    kind.check()
    for array in (record.rows, record.setting_ids, record.groups):
        require_shape(array, len(record.rows) or 1)
    points = [len(kind.axis)] if isinstance(kind, Curve) else []
    require_shape(record.observed, len(record.rows), *points)
    require_shape(record.held_out, *kind.scaled(record.observed).shape)
    require_indices(record.rows, 0, table_rows)
    require_indices(record.groups, 0, table_rows)
    require_indices(record.setting_ids, 0, len(settings))
    is_whole = len(record.ensembles) == kind.ensembles_needed() and bool(points) == bool(record.bands)
    require(is_whole, "a part is missing")
    for ensemble in record.ensembles:
        ensemble.check(sum(space.widths()))
    if record.wild:
        require_indices(record.wild.rows, 0, table_rows)
        require_shape(record.wild.rows, len(record.wild.rows) or 1)
        for array in (record.wild.observed, record.wild.predicted):
            require_shape(array, len(record.wild.rows), *points)
    if record.distribution:
        record.distribution.check(space, len(record.rows))
    if record.heights:
        record.heights.predictor.check(sum(space.widths()))
    if record.bands:
        record.bands.check(space, *points)
    if record.error_model:
        record.error_model.check(space)
    choices = tuple(Choice.stored(**each) for each in stored["candidates"])
    meta = Choice.stored(**stored["meta"]) if isinstance(stored["meta"], dict) else str(stored["meta"])
    state = None
    if stored.get("state"):
        state = _unpack_output(stored["state"] | {"kind": "yes/no", "state": None}, arrays, space, settings, table_rows)
        require(set(state.observed[np.isin(state.rows, record.rows)]) == {0, 1}, "a part is missing")
    require(not record.distribution or len(record.distribution.parts) == (2 if state else 1), "a part is missing")
    given = {"kind": kind, "space": space, "settings": settings, "choices": choices, "meta": meta, "state": state}
    return TrainedOutput(**vars(record), **given)


def _unpack_scores(stored: dict[str, list[Any]]) -> pd.DataFrame:
    return pd.DataFrame({name: [np.nan if cell is None else cell for cell in cells] for name, cells in stored.items()})
