"""How a benchmark reports on a target."""


def verdict(what: str, met: bool) -> bool:
    print(f"{'met   ' if met else 'MISSED'} {what}", flush=True)
    return met
