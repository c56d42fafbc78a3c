"""Take what a command's processes wrote into the store, within its limits. No call is loaded."""

import contextlib
import hashlib
import itertools
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sr_lsp.checks.recordings.store import Call, Recorded, Store
from sr_lsp.config.tables import json_lines

MOST_BYTES, _MOST_CALLS = 200 * 10**6, 24
"""For a project, and for a function."""


@dataclass
class _Heard:
    module: str = ""
    count: int = 0
    sizes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    paths: Counter[str] = field(default_factory=Counter)
    kept: list[dict[str, Any]] = field(default_factory=list)


def take_in(spool: Path, store: Store) -> list[Recorded]:
    """Gives what is now known of each function that was called."""
    known = store.read()
    fresh = {}
    for key, heard in _heard_in(spool).items():
        moved = [(e["kept"], call) for e in heard.kept if (call := _moved(e, spool, store))]
        calls, earlier = _by_turns(heard, moved), known.get(key)
        mix = [replace(call, share=kept["weight"]) for kept, call in moved if kept["weight"]]
        if earlier:
            heard.count += earlier.count
            for name, counts in earlier.sizes.items():
                heard.sizes[name].update(counts)
            calls, mix = calls + earlier.calls, mix or earlier.mix
        unique = [*{each.name: each for each in reversed(calls)}.values()][::-1]
        sizes = {name: dict(counts) for name, counts in heard.sizes.items()}
        fresh[key] = Recorded(*key, heard.module, heard.count, sizes, unique[:_MOST_CALLS], mix)
    others = [v for k, v in known.items() if k not in fresh and (store.root / v.file).exists()]
    store.write(functions := _within_the_limit([*fresh.values(), *others], store))
    return functions[: len(fresh)]


def _heard_in(spool: Path) -> dict[tuple[str, str], _Heard]:
    found: dict[tuple[str, str], _Heard] = defaultdict(_Heard)
    for log in sorted(spool.glob("*.jsonl")):
        latest = {}
        for _, line in json_lines(log, may_be_cut="anywhere"):
            latest[line["file"], line["function"], *line["parameters"]] = line
            heard = found[line["file"], line["function"]]
            if "kept" in line:
                heard.kept.append(line)
        for line in latest.values():
            heard = found[line["file"], line["function"]]
            heard.module, heard.count = line["module"], heard.count + line["calls"]
            heard.paths.update(line["paths"])
            for name, counts in line["sizes"].items():
                heard.sizes[name].update(counts)
    return found


def _moved(line: dict[str, Any], spool: Path, store: Store) -> Call | None:
    """The store deletes it again, unless it is kept."""
    kept, folder = line["kept"], store.part("calls")
    with contextlib.suppress(OSError):
        data = (spool / kept["name"]).read_bytes()
        name = f"{hashlib.sha256(data).hexdigest()[:24]}.call"
        shutil.move(spool / kept["name"], folder / name)
        for table in (each for each in kept["tables"] if (spool / each).exists()):
            shutil.move(spool / table, folder / table)
        return Call(name, len(data), line["parameters"], 0, kept["late"], kept["tables"])
    return None


def _by_turns(heard: _Heard, moved: list[tuple[dict[str, Any], Call]]) -> list[Call]:
    """One for each path first, the commonest path before the others."""
    by_path, total = defaultdict(list), max(heard.paths.total(), 1)
    for kept, call in sorted(moved, key=lambda each: each[1].is_late):
        share = round(heard.paths[kept["path"]] / total, 6)
        by_path[kept["path"]].append(replace(call, share=share))
    groups = (by_path[each] for each in sorted(by_path, key=lambda each: -heard.paths[each]))
    return [*filter(None, itertools.chain(*itertools.zip_longest(*groups)))]


def _within_the_limit(functions: list[Recorded], store: Store) -> list[Recorded]:
    """Each function has its first call before any has its second."""
    room, kept = MOST_BYTES, set[str]()
    for call in filter(
        None, itertools.chain(*itertools.zip_longest(*(e.every_call for e in functions)))
    ):
        files = {call.name, *call.tables} - kept
        if (size := sum(map(store.size_of_file, files))) <= room:
            room -= size
            kept |= files

    def whole(calls: list[Call]) -> list[Call]:
        return [each for each in calls if kept >= {each.name, *each.tables}]

    return [replace(e, calls=whole(e.calls), mix=whole(e.mix)) for e in functions]
