"""Numbers as people read them."""


def duration(seconds: float) -> str:
    unit, name = next(
        (each for each in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= each[0]),
        (1e-9, "ns"),
    )
    return f"{figure(seconds / unit)} {name}"


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 2 else f"{number:.2f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
