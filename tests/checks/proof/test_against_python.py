"""The proof by flow, judged by Python itself. benchmarks/proof_fuzz.py does this at length."""

import os
from functools import cache

import pytest

from sr_lsp.checks.proof.flow import obstacle_to_flow
from tests.support.proving import judge
from tests.support.proving.faults import FAULTS, patched, planted
from tests.support.proving.programs import RULES, pair


@cache
def sample(count):
    pairs = [pair(seed) for seed in range(count)]
    return pairs, judge.proved(pairs, obstacle_to_flow)


@cache
def differing(count):
    return judge.differences(sample(count)[0])


def test_no_pair_that_is_proved_differs():
    pairs, proved = sample(250)
    found = differing(250)
    assert not [judge.shown(each, found[each]) for each in proved if each in found]
    assert not [judge.shown(each, found[each]) for each in found if not each.flaw]
    sound = [each for each in pairs if not each.flaw]
    assert len(set(sound) & set(proved)) > 0.85 * len(sound) > 60
    assert len(found) > 70
    assert {each.flaw for each in found} == {"slip", "unmet", "mutant"}
    assert {each.kind for each in proved} == {each.kind for each in RULES}


def test_a_planted_fault_is_found():
    fault = next(each for each in FAULTS if each.name == "the bodies of closures are not compared")
    with planted(fault) as faulty:
        assert any(judge.proved([each], faulty) for each in differing(250))


def test_every_fault_has_its_place_in_the_prover():
    assert len({patched(each) for each in FAULTS}) == len(FAULTS) >= 12


@pytest.mark.other_python
@pytest.mark.parametrize("name", ["OLD_PYTHON", "NEW_PYTHON"])
def test_no_pair_that_is_proved_differs_on_another_python(name):
    _, proved = sample(600)
    answers = judge.answers(proved, os.environ[name])
    said = zip(proved, answers, strict=True)
    assert not [judge.shown(each, answer) for each, answer in said if judge.is_difference(answer)]
    assert answers.count(None) > 250
