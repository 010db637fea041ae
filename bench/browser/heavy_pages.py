"""Made-up pages that differ widely in weight, and for reasons that page features can see."""

import random
from pathlib import Path

COUNT = 20
EFFECTS = ["box-shadow: 0 0 30px 10px gray", "text-shadow: 1px 1px 4px blue", "filter: blur(1px)",
           "background: radial-gradient(white, teal)", "will-change: transform",
           "border-radius: 12px; overflow: hidden; opacity: 0.9"]


def write_pages(folder: Path) -> None:
    chance = random.Random(1)
    folder.mkdir()
    for number in range(COUNT):
        across = chance.choice([1, 2, 4, 8, 12])
        style = "; ".join(chance.sample(EFFECTS, chance.randrange(4)))
        cards = "<div><b>Some</b> words <i>on</i> a card</div>" * (12 * across**2)
        (folder / f"made-{number}.html").write_text(
            f"<!doctype html><title>Cards</title><style>"
            f"body {{ display: grid; grid-template-columns: repeat({across}, 1fr); gap: 2px }}"
            f"div {{ height: {300 // across}px; font-size: {60 // across}px; {style} }}"
            f"</style>{cards}")
