from sr_lsp.checks.progress import doing
from sr_lsp.cli import waiting
from tests.support.helpers import until


def test_a_long_step_is_named_on_standard_error(capsys, monkeypatch):
    monkeypatch.setattr(waiting, "_SECONDS", 0.01)
    with waiting.progress(), doing("importing shop.py"):
        until(lambda: "s] importing shop.py" in capsys.readouterr().err)
    assert not capsys.readouterr().out
