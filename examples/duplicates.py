"""Try: sr-lsp refine examples/duplicates.py --task optimization"""


def repeated_words(words: list[str]) -> list[str]:
    repeated = []
    for word in words:
        if words.count(word) > 1:
            repeated.append(word)
    return repeated
