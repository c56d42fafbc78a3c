from pathlib import Path

import pytest

import sr_lsp
from tests.compatibility.promises import (
    ACRONYM_PASS,
    EVIDENCE_KEYS,
    REFINE_KEYS,
    RENAMED,
    RENAMING,
    RUN_KEYS,
    SCORED_FILE_KEYS,
    SHOP,
    TITLE,
)
from tests.support.scripted import Refusal


def test_refine_gives_the_new_file_and_writes_nothing(server, shop):
    server.replies += RENAMING
    result = sr_lsp.refine("shop.py", "Cart.total", rubric="readability", base_url=server.url)
    assert result.keys() >= REFINE_KEYS
    assert (result["verdict"], result["source"]) == ("proved", RENAMED)
    assert "+        subtotal = sum(prices)\n" in result["diff"]
    assert shop.read_text() == SHOP


def test_run_takes_fields_and_a_validator(server):
    server.replies += ["SLOOT", ACRONYM_PASS, "SLOT", ACRONYM_PASS]
    result = sr_lsp.run(
        "acronym",
        {"title": TITLE},
        validator=lambda draft: None if len(draft) < 5 else "Keep it to four letters.",
        base_url=server.url,
    )
    assert result.keys() >= RUN_KEYS
    assert (result["first"], result["output"], result["valid"]) == ("SLOOT", "SLOT", True)
    assert "Keep it to four letters." in server.prompt(2)


def test_run_takes_a_plain_input_and_a_draft(server):
    server.replies.append(ACRONYM_PASS)
    assert sr_lsp.run("acronym", TITLE, draft="SLOT", base_url=server.url)["output"] == "SLOT"


def test_score_takes_several_paths():
    Path("other.py").write_text(RENAMED)
    result = sr_lsp.score("shop.py", Path("other.py"), top=1)
    assert [each.keys() >= SCORED_FILE_KEYS for each in result["files"]] == [True, True]
    assert [each["path"] for each in result["worst"]] == ["shop.py"]


def test_verify():
    Path("new.py").write_text(RENAMED)
    result = sr_lsp.verify("shop.py", "new.py", function="Cart.total", time=False)
    assert result.keys() >= EVIDENCE_KEYS
    assert (result["verdict"], result["timing"]) == ("proved", None)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: sr_lsp.refine("absent.py"), "absent.py"),
        (lambda: sr_lsp.refine("shop.py", "Cart.totl"), "Cart.total"),
        (lambda: sr_lsp.run("absent", "text"), "absent"),
        (lambda: sr_lsp.score("shop.py", colour="red"), "colour"),
        (lambda: sr_lsp.verify("shop.py", "absent.py"), "absent.py"),
    ],
)
def test_bad_input_is_an_input_error(call, named):
    with pytest.raises(sr_lsp.InputError, match=named):
        call()


def test_a_refusal_is_a_model_error(server):
    server.replies.append(Refusal(401, {"error": "no"}))
    with pytest.raises(sr_lsp.ModelError):
        sr_lsp.refine("shop.py", base_url=server.url)
