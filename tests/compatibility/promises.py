"""The keys that the manual of 0.1.0 lists, and the code and replies that bring them out."""

from pathlib import Path

from tests.support.scripted import PASS, critique, renames

STORED = Path(__file__).with_name("stored")

EVIDENCE_KEYS = {
    *("verdict", "reason", "notes", "inputs", "counterexample", "caveats", "coverage"),
    *("project_tests", "stand_ins", "queries", "isolation"),
}
_LOOP_KEYS = {
    *("task", "model", "changed", "iterations", "best_iteration", "stop_reason", "stopped"),
    *("error", "usage"),
}
REFINE_KEYS = {
    *_LOOP_KEYS,
    *EVIDENCE_KEYS,
    *("path", "unit", "diff", "hunks", "before", "after", "timing", "unmeasured"),
}
"""The command adds `written`."""
RUN_KEYS = {*_LOOP_KEYS, "input", "first", "output", "valid"}
MEASURE_KEYS = {
    *("meaningful_variable_ratio", "comments_per_line", "function_units", "complexity", "nesting"),
}
SCORED_FILE_KEYS = {*MEASURE_KEYS, "path", "score", "lines", "units", "findings"}
TIMING_KEYS = {
    *("verdict", "speedup", "low", "high", "p", "pairs", "size", "old_seconds", "new_seconds"),
    *("workload", "noisy", "small", "peak_bytes", "curve", "summary", "details", "warnings"),
}
USAGE_KEYS = {"calls", "input_tokens", "cached_tokens", "output_tokens", "seconds"}

SHOP = """\
class Cart:
    def total(self, prices):
        s = sum(prices)
        t = s * 2
        return s, t
"""
RENAMED = """\
class Cart:
    def total(self, prices):
        subtotal = sum(prices)
        doubled = subtotal * 2
        return subtotal, doubled
"""
MURKY = """\
def read():
    s = load()
    t = parse(s)
    return s, t
"""
"""It has findings, which the two short names among clear ones in `SHOP` do not earn."""
RENAMING = [critique(), renames(s="subtotal", t="doubled"), PASS]

TITLE = "Shared Library of Open Tools"
_ACRONYM_ASPECTS = ("pronunciation", "spelling", "relation", "connotation", "familiarity")
ACRONYM_PASS = critique("PASS", 5, aspects=_ACRONYM_ASPECTS)
