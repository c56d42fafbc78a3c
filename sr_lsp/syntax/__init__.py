"""Python source as data: parsing, scopes, units, typed edits and splicing."""
