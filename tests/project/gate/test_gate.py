import base64
import json
import re

import pytest

from sr_lsp.config.settings import Settings
from sr_lsp.metrics.dictionary import is_english
from sr_lsp.project.gate.gate import Gate
from sr_lsp.project.gate.placeholders import PLACEHOLDER
from tests.support.cases import cases

KEY = "zq7Marker-41x9Kw"
SOURCE = 'def header(name): return "Bearer " + settings.KEY'


@cases("credentials.toml", "hidden", "plain")
def test_a_credential_and_nothing_else_is_hidden_and_comes_back(source):
    text, gate = re.sub("[«»]", "", source), Gate()
    gate.ledger.admit(text)
    sent = gate.data(text)
    assert PLACEHOLDER.sub("_", sent) == re.sub("«.*?»", "_", source)
    assert gate.restored(sent) == text
    assert json.loads(gate.restored(json.dumps(sent), is_json=True)) == text
    assert gate.data(sent) == sent


def test_a_quotation_that_is_cut_within_a_credential_holds_none_of_it():
    gate = Gate()
    gate.ledger.admit(f'API_KEY = "{KEY}"')
    assert gate.data(f'f("{KEY[:11]}\nnext') == 'f("<secret-1: 16 characters>\nnext'


def test_a_reply_cannot_bring_in_what_the_source_does_not_hold():
    gate = Gate(Settings(api_key=KEY))
    sent = gate.data(f"it is {KEY}")
    assert KEY not in sent
    assert gate.restored(sent) == sent


@pytest.fixture
def exposed(tmp_path):
    (path := tmp_path / ".env").write_text(
        f"# the original\nKEY={KEY}\nDEBUG=True\nMODE=test\nPIN=4821\nHOST=10.0.3.7\n"
        "URL=postgres://app:walrus@db/main\nWORDS=alpha-seven\n"
    )
    gate = Gate(is_english=is_english)
    gate.ledger.admit(SOURCE)
    gate.ledger.note_read([str(path)])
    return gate


@pytest.mark.parametrize(
    "value",
    [
        *(KEY, KEY.upper(), KEY[3:8], KEY[::-1], KEY.encode().hex(), list(KEY), list(KEY.encode())),
        *(base64.b64encode(KEY.encode()), KEY.encode().hex(":"), "walrus", 4821, "10.0.3.7"),
    ],
)
def test_no_form_of_a_private_value_passes(exposed, value):
    shown = exposed.observed(repr(value), "header('a')")
    assert len(re.findall(r"[^\W_]", PLACEHOLDER.sub("", shown))) <= 1, shown
    assert re.fullmatch(exposed.pattern_of(shown), repr(value))


@pytest.mark.parametrize(
    "text",
    [
        "'Bearer QXJWOP'",
        "[True, None, 12, 0.3333333333333333, 0, 1, 1, 2, 3, 5, 8, 13]",
        "raises TypeError: unsupported operand type(s) for +: 'NoneType' and 'str'",
        "raises ZeroDivisionError: division by zero",
        "The original fails on nearly all inputs: it tries to use the network. Add a test.",
    ],
)
def test_what_comes_from_the_source_the_input_or_python_still_passes(exposed, text):
    assert exposed.observed(text, "header('qxjwop')") == text


def test_an_error_that_quotes_part_of_a_value_in_plain_words_loses_it(exposed):
    shown = exposed.observed("raises ValueError: bad walrus, Alpha")
    assert PLACEHOLDER.sub("_", shown) == "raises ValueError: bad _, _"


def test_results_pass_whole_where_nothing_private_was_read():
    gate = Gate()
    gate.ledger.admit(SOURCE)
    assert gate.observed("'xkcdq 918273645'", "header('a')") == "'xkcdq 918273645'"
