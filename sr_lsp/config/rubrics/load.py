"""From a rubric's name to the rubric, with all that it inherits."""

import functools
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sr_lsp.base.errors import InputError
from sr_lsp.config.rubric import Profile, Rubric
from sr_lsp.config.rubrics.find import folders, rubric_files, shipped
from sr_lsp.config.rubrics.rules import check_rules
from sr_lsp.config.tables import build, checked, nearest, read_toml, require_format

Table = dict[str, Any]
RubricNear = Callable[[Path], Rubric]
_FORMAT_VERSION = 1
_IN_PLACE_OF = {"review": {"feedback", "rewrite"}, "choosing": {"rewrite"}}


def load_rubric(name: str, near: Path | None = None) -> Rubric:
    """The name may also be the path of a `.toml` file."""
    known = rubric_files(folders(near))
    return load_file(locate(name, known), known)


def rubric_by_path(name: str) -> RubricNear:
    """From a file to what the name means there. Files that share a rubric get the same object."""

    @functools.cache
    def among(*places: Path) -> Rubric:
        known = rubric_files(list(places))
        return load_file(locate(name, known), known)

    @functools.cache
    def of_folder(folder: Path) -> Rubric:
        return among(*filter(os.path.isdir, folders(folder)))

    return lambda path: of_folder(path.parent)


def locate(name: str, known: dict[str, list[Path]]) -> Path:
    if name.lower().endswith(".toml"):
        return Path(name)
    if name not in known:
        raise InputError(f"There is no rubric called {name}. {nearest(name, known)}")
    return known[name][0]


def load_file(path: Path, known: dict[str, list[Path]]) -> Rubric:
    return _built(_resolved(path, known), path)


def _resolved(path: Path, known: dict[str, list[Path]], children: tuple[Path, ...] = ()) -> Table:
    """The file's table, laid over its parent's."""
    own = read_toml(path)
    if "version" not in own:
        raise InputError(
            f"{path} is not in rubric format {_FORMAT_VERSION}. "
            f"Begin it with `version = {_FORMAT_VERSION}`."
        )
    require_format(own["version"], _FORMAT_VERSION, path, "rubric")
    if "extends" in own:
        chain = (*children, path.absolute())
        parent = _parent(checked(str, own.pop("extends"), f"{path}: extends"), known, chain)
        table = _resolved(parent, known, chain)
        _built(table, parent)  # So that a mistake is blamed on the file that has it.
    else:
        table = read_toml(
            shipped() / "base" / f"{'text' if own.get('kind') == 'text' else 'python'}.toml"
        )
        table = _overlaid({}, table)
    if "prompts" in own:
        shared = _overlaid({}, {"profiles": table["profiles"]}, {"prompts": own["prompts"]})
        build(Profile, shared["profiles"]["small"], f"{path}: prompts")
    return _overlaid(table | {"name": path.stem, "description": ""}, own)


def _parent(name: str, known: dict[str, list[Path]], chain: tuple[Path, ...]) -> Path:
    """A rubric that extends its own name means the one that it hides."""
    if name not in known:
        raise InputError(f"{chain[-1]}: extends cannot be {name!r}. {nearest(name, known)}")
    for path in known[name]:
        if path not in chain:
            return path
    raise InputError(f"{chain[-1]}: extends goes round in a circle. Extend another rubric.")


def _overlaid(table: Table, *layers: Table) -> Table:
    """`prompts` is for every profile, and a layer's own `profiles` goes over it."""
    for layer in layers:
        shared = dict.fromkeys(("small", "capable"), layer.get("prompts", {}))
        rest = {key: value for key, value in layer.items() if key != "prompts"}
        table = _merged(_merged(table, {"profiles": shared}), rest)
    return table


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    # An inherited prompt must not take the place of one that was written here.
    under = under | {k: "" for k, own in _IN_PLACE_OF.items() if k in under and own & over.keys()}
    return under | {key: _merged(under.get(key), value) for key, value in over.items()}


def _built(table: Table, path: Path) -> Rubric:
    rubric = build(Rubric, table, str(path), also=("extends", "prompts"))
    aspects = {name: each for name, each in rubric.aspects.items() if each.weight}
    rubric = replace(rubric, aspects=aspects)
    check_rules(rubric, path)
    return rubric
