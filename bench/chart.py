"""What the charts share."""

from pathlib import Path
from typing import Any


def save(figure: Any, path: Path) -> None:
    """As an SVG that has its text as text, and that is the same for the same figures."""
    import matplotlib

    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "eoffload"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
