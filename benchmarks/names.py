"""Hide the names of local variables in real functions, and see what the model calls them.

    python benchmarks/names.py OUT.jsonl PACKAGE_FOLDER... COUNT

It draws functions of 15 to 30 lines by a fixed seed, and gives up to five variables in each a
letter for a name. OUT gets the author's name beside the new one, to be read. It resumes.
"""

import asyncio
import json
import random
import sys
from pathlib import Path

from readability import RUBRIC, units_in

from sr_lsp.config.settings import load_settings
from sr_lsp.engine.code import CodeJob
from sr_lsp.engine.events import ignore
from sr_lsp.engine.models import model_for
from sr_lsp.engine.refinement import Refinement
from sr_lsp.metrics.names import is_meaningful
from sr_lsp.project.snapshot import Snapshot
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import RefusedError
from sr_lsp.syntax.units import Unit

LETTERS = "abcdg"


def hidden(unit: Unit) -> tuple[Unit, dict[str, str]]:
    """With the author's name for each letter."""
    draft, names = Draft.of(unit), {}
    own = [e for e in unit.variables if "parameter" not in e.kinds and is_meaningful(e.name)]
    for letter, variable in zip(LETTERS, own, strict=False):
        try:
            draft = draft.renamed(draft.in_unit(variable), letter, interface=False)
        except RefusedError:
            continue
        names[letter] = variable.name
    return draft.unit, names


async def main(out: Path, folders: list[Path], count: int) -> None:
    short = [each for each in units_in(folders) if len(each[0].lines) <= 30]
    cases = [each for each in short if 4 <= len(each[0].variables) <= 8]
    out.touch()
    rows = [json.loads(line) for line in out.read_text(encoding="utf-8").splitlines()]
    settings = load_settings({"no-run": True}, "the benchmark", out)
    async with model_for(settings, ignore) as model:
        for original, path in random.Random(0).sample(cases, count)[len(rows) :]:
            unit, authors = hidden(original)
            job = CodeJob(RUBRIC, settings, unit, path, Snapshot.around(path), script=False)
            refinement = Refinement(job)
            await refinement.critique(model)
            critique = refinement.history.original.critique
            given = json.loads(critique.revision or "{}").get("renames", {})
            asked = [e.variable[1] for e in critique.findings if e.variable] + [*given]
            names = {e: [authors[e], given.get(e)] for e in authors if e in asked}
            rows.append({"unit": unit.name, "code": unit.text, "names": names})
            with out.open("a", encoding="utf-8") as file:
                print(json.dumps(rows[-1]), file=file)
    pairs = [pair for row in rows for pair in row["names"].values()]
    kept, same = sum(not new for _, new in pairs), sum(old == new for old, new in pairs)
    print(f"{len(pairs)} variables: {kept} kept their letter, {same} got the author's name")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    _, out_file, *packages, how_many = sys.argv
    asyncio.run(main(Path(out_file), list(map(Path, packages)), int(how_many)))
