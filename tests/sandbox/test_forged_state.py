import pytest

from sr_lsp.sandbox.worker.values import is_forged, recipe_for


class Version:
    def __init__(self):
        self._epoch, self._parts, self._hits, self._seen = 0, (1,), 0, []

    def copy(self):
        other = Version()
        other._epoch, other._parts = self._epoch, self._parts
        return other

    def visit(self):
        self._hits += 1
        self._seen.append(self._parts)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [("_epoch", -1, True), ("_parts", (-1,), True), ("_hits", 9, False), ("_seen", [1], False)],
)
def test_private_state_is_forged_unless_a_method_changes_it(name, value, expected):
    assert is_forged(Version, name, recipe_for(value)) == expected
