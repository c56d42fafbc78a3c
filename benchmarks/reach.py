"""The share of ordinary renames and docstrings that is proved, in projects that are only read.

    python benchmarks/reach.py PROJECT...

Each function outside the tests gets a new docstring, and its first local a new name.
"""

import asyncio
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sr_lsp.config.settings import Settings
from sr_lsp.engine.checker import checker_for
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, function_units


def edits_of(unit: Unit) -> Iterator[tuple[str, Callable[[], Draft]]]:
    draft = Draft.of(unit)
    yield "docstrings", partial(draft.documented, unit.name, "Do as the name says.")
    for local in [each for each in unit.variables if "parameter" not in each.kinds][:1]:
        yield "renames", partial(draft.renamed, local, "renamed_local", interface=False)


async def main(project: Path) -> None:
    snapshot, counts, causes = Snapshot.around(project / "x.py"), Counter[str](), Counter[str]()
    for path in snapshot.paths():
        if "test" in str(path.relative_to(project)):
            continue
        checker = checker_for(path, Settings(no_run=True), snapshot, script=False)
        for unit in function_units(Module(snapshot.text(path), path.name)):
            for kind, make in edits_of(unit):
                try:
                    evidence = await checker.evidence(make())
                    cause = "" if evidence.verdict == "proved" else evidence.cause
                except RefusedError as refusal:
                    cause = str(refusal)
                counts.update([kind] if cause else [kind, f"proved {kind}"])
                causes.update([re.sub(r"`[^`]*`", "_", cause, count=1)] if cause else [])
    print(
        project.name,
        *(f"{counts[f'proved {e}']} of {counts[e]} {e}" for e in ("renames", "docstrings")),
        sep=", ",
    )
    for cause, count in causes.most_common():
        print(f"  {count} {cause}")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        asyncio.run(main(Path(name).resolve()))
