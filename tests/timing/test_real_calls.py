"""Real calls, in their real mix. No test depends on how fast this machine is."""

import json
import sys
from random import Random

import pytest

from sr_lsp.cli.main import main
from sr_lsp.sandbox.worker.recording.sampler import Sampler
from sr_lsp.timing.estimate import estimate
from sr_lsp.timing.importing import with_import_memory, with_import_time
from sr_lsp.timing.mix import thinned
from sr_lsp.timing.timing import Timing
from tests.support.helpers import code

OLD = code("""
    class Node:
        def __init__(self, parent=None):
            self.parent, self.children = parent, []


    def size(node):
        return 1 + sum(size(each) for each in node.children)
""")
CALLS = code("""
    from tree import Node, size


    def test_size():
        root = Node()
        root.children = [Node(root) for _ in range(50)]
        for _ in range(7):
            assert size(root) == 51
""")


def weights(calls, depth):
    sampler, count, found = Sampler(), 0, []

    def function(left):
        nonlocal count
        count += 1
        found.append(sampler.weight(count, sys._getframe()))
        return left and function(left - 1)

    for _ in range(calls):
        function(depth)
    return [*filter(None, found)]


@pytest.mark.parametrize("depth", [0, 3])
def test_few_calls_stand_for_all_the_outermost_ones(depth):
    assert weights(20, depth) == [1] * 20
    many = weights(20_000, depth)
    assert len(many) < 200 and 0.95 * 20_000 < sum(many) <= 20_000


def test_a_thinned_mix_keeps_the_rare_call_that_takes_half_of_the_time():
    chance = Random(0)
    costs = [chance.uniform(1, 3) for _ in range(500)]
    costs[123] = sum(costs)
    kept = thinned([(at, 1) for at in range(500)], costs, 20)
    assert len(kept) <= 20 and (123, 1) in kept
    assert sum(costs[at] * weight for at, weight in kept) == pytest.approx(sum(costs), rel=0.1)


@pytest.mark.parametrize(
    ("calls", "verdict"), [(0, "faster"), (99, "no-difference"), (101, "faster")]
)
def test_work_that_is_moved_to_import_time_has_to_be_paid_for(calls, verdict):
    large = estimate(1, [(0.75, 0.25)] * 6)
    timing = with_import_time(Timing(large.verdict, "f", large, importing=(1, 51)), calls)
    assert timing.verdict == verdict and "100 calls would pay" in timing.warnings()[0]
    assert with_import_memory((5, 5), 10**6, 10**7) == (5, 9 * 10**6 + 5)


@pytest.mark.slow
@pytest.mark.parametrize("is_recorded", [False, True])
def test_the_calls_of_the_tests_or_of_a_recording_are_the_headline(project, capsys, is_recorded):
    (project / "tree.py").write_text(OLD)
    (project / "test_tree.py").write_text(CALLS)
    (project / "new.py").write_text(OLD.replace("size(each) for each in node.children", "map(size, node.children)"))  # fmt: skip
    if is_recorded:
        main(["record", "--", sys.executable, "-c", "import test_tree; test_tree.test_size()"])
    main(["verify", "tree.py", "new.py", "--time", "--format", "json"])
    timing = json.loads(capsys.readouterr().out)["timing"]
    words = "recorded calls of size" if is_recorded else "7 calls of size in the project's tests"
    assert timing["real"] and words in timing["workload"]
