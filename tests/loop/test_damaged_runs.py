import asyncio
from collections import Counter

import pytest

from sr_lsp.checks.check import Checker
from sr_lsp.checks.differential import Plan
from sr_lsp.loop.replies import BadReplyError
from sr_lsp.syntax.module import Module
from tests.support.fuzz import one_list_of_inputs, one_run
from tests.support.helpers import rewrite, site_of


def test_no_reply_ends_a_run_in_a_traceback(tmp_path):
    endings = Counter(one_run(seed, tmp_path) for seed in range(30))
    assert min(endings["changed"], endings["unchanged"]) >= 5, endings


def test_damaged_inputs_are_read_or_passed_over():
    endings = Counter(map(one_list_of_inputs, range(200)))
    assert min(endings[f"{count} calls"] for count in range(3)) >= 10, endings


@pytest.mark.parametrize("value", ["+".join("a" * 400), "0x" + "f" * 5000], ids=["deep", "huge"])
def test_a_rewrite_that_python_could_not_write_out_is_refused(value):
    with pytest.raises(BadReplyError, match="to be checked"):
        rewrite("def f(a):\n    return a\n", "f", f"def f(a):\n    return {value}")


def test_suggested_inputs_may_hold_numbers_that_no_other_type_can(project):
    old, new = (Module(f"def g(a, b):\n    return [a, {each}]\n") for each in ("b", "*[b]"))
    plan = Plan(set_up=f"g(1, [1])\ng(1e999, [-1e999])\ng(0.5, [{'9' * 400}])")
    assert asyncio.run(Checker(False, site_of("g.py")).between(old, new, plan)).verdict == "tested"
