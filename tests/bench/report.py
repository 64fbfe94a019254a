"""Prints the rows of a Markdown table."""


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def heading(*names: object) -> None:
    print()
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def beside(work: str, ours: float, others: dict[str, float | None]) -> None:
    cells = [f"{name} {duration(seconds)} ({seconds / ours:.1f}×)" if seconds else f"{name} absent"
             for name, seconds in others.items()]
    row(work, duration(ours), "; ".join(cells))
