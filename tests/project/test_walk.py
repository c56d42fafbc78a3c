import sr_lsp


def test_a_link_to_a_folder_is_not_followed(project):
    (project / "shop").mkdir()
    (project / "shop" / "cart.py").write_text("total = 1\n")
    (project / "alias").symlink_to(project / "shop")
    assert [each["path"] for each in sr_lsp.score(".")["files"]] == ["shop/cart.py"]
