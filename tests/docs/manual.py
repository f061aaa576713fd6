"""The manual's pages and the command's help, as the tests of this folder read them."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
TEXFLOW = os.environ["TEXFLOW"]
FENCE = re.compile(r"^(?:<!-- (?P<source>\S+) -->\n)?```(?P<language>\w*)\n(?P<code>.*?)^```$", re.M | re.S)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def command_lines(page: Path) -> list[str]:
    """The lines of its shell blocks that run texflow."""
    blocks = [block["code"] for block in FENCE.finditer(read(page)) if block["language"] == "sh"]
    return re.findall(r"^(?:build/)?texflow .*", "".join(blocks), re.M)


def helps() -> dict[str, str]:
    """What --help prints, for each command."""

    def ask(*words: str) -> str:
        return subprocess.check_output([TEXFLOW, *words, "--help"], encoding="utf-8")

    return {name: ask(*name.split()) for name in re.findall(r"^  ([a-z]+(?: [a-z]+)?) +[A-Z]", ask(), re.M)}
