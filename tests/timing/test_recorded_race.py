import asyncio
from types import SimpleNamespace

from sr_lsp.project.gate.gate import Gate
from sr_lsp.sandbox.worker.protocol import SCENE
from sr_lsp.timing.race import Race


def clock(result):
    async def behaviour(case, limit):
        return {"status": "returned", "seen": {"result": result}}

    return SimpleNamespace(behaviour=behaviour, gate=Gate())


def test_a_short_recorded_value_is_not_shown():
    scene = {"t": "scene", "file": "1.call", "was": {}, "v": {}}
    case = {"function": "pin", "arguments": {}, "layout": {}, "around": {SCENE: scene}}
    family = SimpleNamespace(make=lambda size, seed: case)
    workload = SimpleNamespace(family=family, points=[(1, 0)], cost=0)
    found = asyncio.run(Race(clock("q7"), clock("7q"), workload, 0).counterexample())
    assert "hidden" in found.old
    assert not any(value in str(found) for value in ("q7", "7q"))
