"""What a proposal gains, as figures before and after, and in a few words."""

from dataclasses import dataclass

from sr_lsp.base.figures import duration, figure
from sr_lsp.engine.schema import IterationJson, MeasuresJson, TimingJson

_IN_A_HEADLINE = 2


@dataclass(frozen=True)
class Gain:
    label: str
    before: str
    after: str
    is_better: bool


def gains_of(
    first: IterationJson, shown: IterationJson, measures: tuple[MeasuresJson, MeasuresJson] | None
) -> list[Gain]:
    """All that changed, for the worse too. The critic's scores stand in where no measure did."""
    gains = []
    if timing := shown.get("timing"):
        old, new, size = timing["old_seconds"], timing["new_seconds"], timing["size"]
        label = f"Time at n = {size:,}" if size > 1 else "Time"
        label = "Time of a real call" if timing.get("real") else label
        gains.append(Gain(label, duration(old), duration(new), new < old))
    if (evidence := shown.get("evidence")) and (queries := evidence["queries"]):
        old, new = queries["old"], queries["new"]
        gains.append(Gain("Database queries", str(old), str(new), new < old))
    if measures and not timing:
        gains += _measured(*measures)
    return [each for each in gains if each.before != each.after] or _judged(first, shown)


def headline_of(gains: list[Gain]) -> str:
    better = [each for each in gains if each.is_better][:_IN_A_HEADLINE]
    return ", ".join(f"{e.label} {e.before} → {e.after}" for e in better).capitalize()


def speed_of(timing: TimingJson) -> str:
    where = " on made-up input" if timing.get("real") is False else ""
    if timing["verdict"] == "faster":
        return f"{figure(timing['speedup'])} times faster{where}"
    if timing["verdict"] == "slower":
        return f"{figure(1 / timing['speedup'])} times slower{where}"
    return "No measurable speed-up"


def _measured(old: MeasuresJson, new: MeasuresJson) -> list[Gain]:
    def gain(label: str, before: float, after: float, wanted: int, form: str = "") -> Gain:
        return Gain(label, format(before, form), format(after, form), (after - before) * wanted > 0)

    gains = [
        gain("Complexity", old["complexity"], new["complexity"], -1),
        gain("Nesting", old["nesting"], new["nesting"], -1),
    ]
    before, after = old["meaningful_variable_ratio"], new["meaningful_variable_ratio"]
    if before is not None and after is not None:
        gains.append(gain("Clear names", before, after, 1, ".0%"))
    # Neither is a gain by itself: the same comments on fewer lines raise the ratio.
    return [
        *gains,
        gain("Functions", old["function_units"], new["function_units"], 0),
        gain("Comments per line", old["comments_per_line"], new["comments_per_line"], 0, ".2f"),
    ]


def _judged(first: IterationJson, shown: IterationJson) -> list[Gain]:
    old, new, top = first["scores"] or {}, shown["scores"] or {}, shown["scales"] or {}
    return [
        Gain(
            f"Critic's {name} score",
            f"{old[name]}/{top[name]}",
            f"{score}/{top[name]}",
            score > old[name],
        )
        for name, score in new.items()
        if old.get(name, score) != score
    ]
