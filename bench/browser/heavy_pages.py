"""Made-up pages that differ widely in weight, and for reasons that page features can see."""

import random
from pathlib import Path

COUNT = 31

# Ordinary paint is done once and cached. With these, each card costs something in every frame.
BURDENS = ["", "will-change: transform", "position: sticky; top: 0",
           "background: linear-gradient(white, teal); background-attachment: fixed"]
DECORATIONS = ["box-shadow: 0 0 3px gray", "text-shadow: 1px 1px blue", "border-radius: 6px",
               "border: thin solid"]


def write_pages(folder: Path) -> None:
    chance = random.Random(1)
    folder.mkdir()
    for number in range(COUNT):
        across = chance.randint(1, 9)
        style = "; ".join([*chance.sample(DECORATIONS, 2), BURDENS[number % len(BURDENS)]])
        cards = "<div><b>Some</b> words <i>on</i> a card</div>" * (8 * across**2)
        (folder / f"made-{number}.html").write_text(
            f"<!doctype html><title>Cards</title><style>"
            f"body {{ display: grid; grid-template-columns: repeat({across}, 1fr); gap: 2px }}"
            f"div {{ height: {300 // across}px; font-size: {60 // across}px; {style} }}"
            f"</style>{cards}")
