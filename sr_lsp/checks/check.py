"""The verdict on a new text: the one check behind the loop, each hunk, and `sr-lsp verify`."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from sr_lsp.checks import static
from sr_lsp.checks.caveats import compare_with_callers
from sr_lsp.checks.differential import DoesNotCompileError, Plan, compare_by_running
from sr_lsp.checks.doubts import Doubt, bearing_on, doubts_about, replaced_data
from sr_lsp.checks.evidence import Basis, Counterexample, Evidence, Verdict, differs, unverified
from sr_lsp.checks.inputs.source import Input
from sr_lsp.checks.proof.compiled import obstacle_to_proof
from sr_lsp.checks.proof.flow import obstacle_to_flow
from sr_lsp.checks.proof.obstacle import ObstacleError
from sr_lsp.checks.readers import Readers
from sr_lsp.checks.recordings.store import stamp_of
from sr_lsp.checks.set_up import kept_for
from sr_lsp.checks.site import Site
from sr_lsp.checks.tree import clashes
from sr_lsp.checks.verdicts import import_trouble
from sr_lsp.project.neighbours import Neighbours
from sr_lsp.sandbox.process import CannotRunError
from sr_lsp.syntax.cells import problems_in
from sr_lsp.syntax.draft import Draft
from sr_lsp.syntax.edits import Rename
from sr_lsp.syntax.module import Module
from sr_lsp.syntax.units import Unit, named, whole_file

SAME_PROGRAM = Evidence(
    Verdict.PROVED,
    "Compiles to the same program, apart from local names, comments and docstrings.",
    basis=Basis.BYTECODE,
)
SAME_FLOW = Evidence(
    Verdict.PROVED,
    "Does the same operations in the same order, on every path.",
    basis=Basis.FLOW,
)


@dataclass(frozen=True)
class Checker:
    script: bool
    """Whether the file's top-level names are its own."""
    site: Site | None = None
    """Where the code may be run. With none, nothing is."""
    stdin: Sequence[str] = ()
    examples: Sequence[str] = ()
    """Inputs that the user gave: samples for a script, and code that calls a function."""
    neighbours: Neighbours | None = None
    """The project, which may read names and docstrings. It is only read, so it needs no site."""
    _verdicts: dict[tuple[bytes, bytes, Hashable], Evidence] = field(
        default_factory=dict, compare=False
    )

    def problems(self, draft: Draft) -> list[str]:
        """Why the draft must not be proposed at all."""
        found = self._as_a_cell(draft.original.module, draft.unit.module)
        if draft.is_rewrite:
            found += static.problems(draft.original, draft.base, script=self.script)
            found += (
                f"`{name}` must keep its docstring, which is data for a program"
                for name in replaced_data(draft.original.module, draft.base.module)
            )
        return found

    def _as_a_cell(self, old: Module, new: Module) -> list[str]:
        cell = self.neighbours and self.neighbours.snapshot.cell
        return [*problems_in(cell, old, new)] if cell else []

    async def trouble_running(self, module: Module) -> str | None:
        """Why no rewrite of this file could be checked by running it, if there is a reason."""
        if not self.site:
            return None
        async with self.site.lent(module, as_program=self.script) as worker:
            try:
                await worker.start()
            except CannotRunError as error:
                return import_trouble(self.site, error).reason
        return None

    async def evidence(
        self, draft: Draft, set_up: str = "", known: Sequence[Input] = ()
    ) -> Evidence:
        """With `known` inputs, no others are sought."""
        key = _digest(draft.original.module.text), _digest(draft.text), self._sources(set_up)
        if key not in self._verdicts:
            plan = Plan(None, self.script, self.stdin, set_up, self.examples, known)
            self._verdicts[key] = await self._of_draft(draft, plan)
        notes = static.notes(draft.original, draft.base) if draft.is_rewrite else []
        return replace(self._verdicts[key], notes=(*notes, *self._verdicts[key].notes))

    def _sources(self, set_up: str) -> Hashable:
        """Of inputs. They may change while a checker lives, and a verdict with them."""
        if not self.site:
            return None
        kept = (code for codes in kept_for(self.site.path).values() for code in codes)
        return frozenset(filter(None, (set_up, *kept))), stamp_of(self.site.path)

    async def _of_draft(self, draft: Draft, plan: Plan) -> Evidence:
        old, new = draft.original.module, draft.unit.module
        outward = [each for each in draft.edits if isinstance(each, Rename) and each.interface]
        if outward and not (self.site and all(each.address[0] for each in outward)):
            return unverified("It changes a name that other code can see.", "Check the callers.")
        try:
            return await self._of_texts(old, new, plan)
        except DoesNotCompileError as error:
            example = Counterexample("compiling the file", "result", "works", str(error))
            return differs(example, basis=None)

    async def between(
        self, old: Module, new: Module, plan: Plan, *, proof: bool = True
    ) -> Evidence:
        """For any two versions, of which the new one has passed no static check yet."""
        before, after = (_part(each, plan) for each in (old, new))
        for change in static.interface_changes(
            before, after, script=plan.as_program, public_only=True
        ):
            return static.interface_differs(change)
        evidence = await self._of_texts(old, new, plan, proof=proof, is_final=True)
        evidence = replace(evidence, notes=(*static.notes(before, after), *evidence.notes))
        doubts = static.doubts(before, after) + self._as_a_cell(old, new)
        if doubts and evidence.verdict is not Verdict.DIFFERENT:
            cause = f"A static check failed: {'; '.join(doubts)}."
            return replace(evidence, verdict=Verdict.UNVERIFIED, cause=cause, cure="", basis=None)
        return evidence

    def on_paper(self, old: Module, new: Module) -> Evidence:
        """With nothing run: `proved`, or else `unverified`."""
        proof = self._proof(old, new)
        doubts = doubts_about(old, new, Readers(old, self.neighbours))
        if doubts:
            return replace(_doubted(doubts[0]), a_run_may_clear=doubts[0].a_run_clears)
        return proof if isinstance(proof, Evidence) else _not_run(proof)

    @property
    def python(self) -> str | None:
        return self.site.sandbox.python if self.site else None

    def _proof(self, old: Module, new: Module) -> Evidence | ObstacleError:
        if not obstacle_to_proof(old, new, script=self.script, python=self.python):
            return SAME_PROGRAM
        return obstacle_to_flow(old, new, self.neighbours, python=self.python) or SAME_FLOW

    async def _of_texts(
        self, old: Module, new: Module, plan: Plan, *, proof: bool = True, is_final: bool = False
    ) -> Evidence:
        """Unless the new text `is_final`, the user may yet mend what refers to a lost name."""
        found = self._proof(old, new) if proof else None
        proved = found if isinstance(found, Evidence) else None
        obstacle = found if isinstance(found, ObstacleError) else None
        doubts = doubts_about(old, new, Readers(old, self.neighbours))
        if plan.function and proved is not SAME_PROGRAM:
            doubts = bearing_on(plan.function, old, doubts)
        if proved and not doubts:
            return proved
        evidence = proved or _not_run(obstacle)
        if self.site and (not proved or any(each.a_run_may_show for each in doubts)):
            plan = replace(plan, target=obstacle.line if obstacle else None)
            evidence = await _by_running(self.site, old.whole, new.whole, plan)
            evidence = replace(evidence, parting=_sentence(obstacle))
            doubts = [e for e in doubts if not (e.a_run_clears and evidence.verdict.passed)]
        if not doubts or evidence.verdict is Verdict.DIFFERENT:
            return evidence
        if is_final and doubts[0].breaks:
            return static.interface_differs(doubts[0].cause.rstrip("."))
        doubted = replace(_doubted(doubts[0]), notes=evidence.notes, runs=evidence.runs)
        if evidence.verdict.passed or not evidence.runs:
            return replace(doubted, parting="" if evidence.verdict.passed else evidence.parting)
        cause, cure = f"{doubted.cause} {evidence.cause}", f"{doubted.cure} {evidence.cure}".strip()
        both = replace(doubted, cause=cause, cure=cure, parting=evidence.parting)
        return replace(both, a_run_may_clear=evidence.a_run_may_clear)


def _sentence(obstacle: ObstacleError | None) -> str:
    return f"It is not proved: {obstacle}." if obstacle else ""


def _not_run(obstacle: ObstacleError | None) -> Evidence:
    evidence = unverified("It was not run.", "Allow running, or run your tests.")
    return replace(evidence, parting=_sentence(obstacle), a_run_may_clear=True)


def _doubted(doubt: Doubt) -> Evidence:
    return replace(unverified(doubt.cause, doubt.cure), interface=doubt.interface)


async def _by_running(site: Site, old: Module, new: Module, plan: Plan) -> Evidence:
    """The unit, and then all that the file's new names may befall."""
    if plan.as_program:
        return await compare_with_callers(site, old, new, plan)
    trees = clashes.trees_at(site.neighbours, old, new)
    before, after, path = trees
    plan = replace(
        plan,
        exports=clashes.lost_exports(*trees),
        members=clashes.new_members(before[path], after[path]),
        whole_file=True,
    )
    evidence = await compare_with_callers(site, old, new, plan)
    if evidence.verdict is Verdict.DIFFERENT:
        return evidence
    if (listed := after[path].exported) is not None:
        for name in sorted((before[path].exported or set()) - listed):
            return static.interface_differs(f"`{name}` is no longer in `__all__`")
    if not (met := [*clashes.among_members(*trees), *clashes.among_importers(*trees)]):
        return evidence
    found = await compare_by_running(site, old, new, Plan(clashes=met))
    causes = () if evidence.verdict.passed else (evidence.cause,)
    return replace(found, notes=(*causes, *evidence.notes))


def _digest(text: str) -> bytes:
    """A checker outlives its run, and so keeps no copies of the file."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()


def _part(module: Module, plan: Plan) -> Unit:
    return named(module, plan.function) if plan.function else whole_file(module)
