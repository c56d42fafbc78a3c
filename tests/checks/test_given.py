from sr_lsp.checks.given import syntax_trouble


def test_code_that_overflows_the_parser_is_not_python():
    assert syntax_trouble(f"f({'not ' * 10_000}1)")


def test_code_is_read_without_warnings(recwarn):
    assert not syntax_trouble(r"f('\d')")
    assert not recwarn.list
