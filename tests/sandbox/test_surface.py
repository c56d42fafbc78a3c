import json

import pytest

from sr_lsp.sandbox.worker.surface import Surface


@pytest.mark.parametrize("sign", [1, -1])
def test_an_integer_that_json_cannot_write_stays_a_real_object(sign):
    recipes = Surface({"number": sign * 10**5000}, []).recipes
    assert json.loads(json.dumps(recipes))["number"]["t"] == "real"
