"""Only a failed check overrules a text's score."""

import pytest

import sr_lsp
from sr_lsp.config.rubrics.load import load_rubric
from tests.support.scripted import critique

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize(("second", "best"), [("SHOP", "SHOP"), ("ZAP", "SLOT")])
def test_praise_outweighs_fewer_initials_but_not_a_failed_check(server, second, best):
    aspects = load_rubric("acronym").aspects
    server.replies += [critique(aspects=aspects), second, critique("PASS", 5, aspects=aspects)]
    title = "Shared Library of Open Tools"
    ran = sr_lsp.run("acronym", title, draft="SLOT", base_url=server.url, max_iterations=1)
    assert ran["output"] == best
