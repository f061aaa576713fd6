"""What the manual links to, names and quotes is there."""

import re
import textwrap
import unittest
from pathlib import Path

from manual import FENCE, PAGES, README, ROOT, command_lines, helps, read

SOURCE_FOLDERS = ["app", "bench", "cmake", "examples", "helper", "include", "shaders", "src", "tests", "tools"]
NAME = re.compile(r"\b(?:txfi?|TXFI?|TEXFLOW|texflow)_\w*[A-Za-z0-9]\b")
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def sources() -> list[Path]:
    found = [path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*") if path.is_file()]
    return [ROOT / "CMakeLists.txt", *(path for path in found if path.suffix not in (".txf", ".py"))]


def prose(page: Path) -> str:
    return FENCE.sub("", read(page))


def links(page: Path) -> list[tuple[Path, str]]:
    """Each file of the project that it links to, and the anchor there."""
    targets = [link.partition("#") for link in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in link]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in targets]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Pages(unittest.TestCase):
    maxDiff = None

    def test_links_lead_somewhere(self) -> None:
        broken = [
            f"{page.name}: {file.name}#{anchor}"
            for page in PAGES
            for file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))
        ]
        self.assertEqual(broken, [])

    def test_the_index_lists_every_page(self) -> None:
        index = ROOT / "docs/README.md"
        self.assertEqual(set(PAGES) - {file for file, _ in links(index)}, {README, index})

    def test_names_are_in_the_source(self) -> None:
        known = {name for path in sources() for name in NAME.findall(path.read_text(encoding="latin-1"))}
        unknown = [f"{page.name}: {name}" for page in PAGES for name in NAME.findall(read(page)) if name not in known]
        self.assertEqual(unknown, [])

    def test_paths_exist(self) -> None:
        in_page = re.compile(rf"`((?:{'|'.join(SOURCE_FOLDERS)})/[\w./-]+)[` ]")
        paths = {path for page in PAGES for path in in_page.findall(read(page))}
        paths |= {path for file in sources() for path in re.findall(r"docs/[\w-]+\.md", file.read_text("latin-1"))}
        self.assertEqual([path for path in sorted(paths) if not (ROOT / path).exists()], [])

    def test_the_architecture_has_every_folder(self) -> None:
        page = read(ROOT / "docs/architecture.md")
        folders = [path.relative_to(ROOT) for path in (*ROOT.glob("src/*"), *ROOT.glob("app/*")) if path.is_dir()]
        self.assertEqual([folder for folder in folders if f"`{folder}`" not in page], [])

    def test_excerpts_are_exact(self) -> None:
        for page in PAGES:
            for block in FENCE.finditer(read(page)):
                if block["source"] or (page == README and block["language"] != "sh"):
                    with self.subTest(page=page.name, code=block["code"]):
                        self.assertRegex(block["source"] or "", "^examples/")
                        lines = read(ROOT / block["source"]).splitlines(keepends=True)
                        count = block["code"].count("\n")
                        runs = [textwrap.dedent("".join(lines[i : i + count])) for i in range(len(lines))]
                        self.assertTrue(block["code"] in runs)

    def test_options_are_the_commands(self) -> None:
        options = {name: set(OPTION.findall(text)) for name, text in helps().items()}
        for line in (line for page in PAGES for line in command_lines(page)):
            with self.subTest(line=line):
                words = line.split(" | ")[0].split(maxsplit=1)[1]
                [name] = [name for name in options if words.startswith(name + " ")]
                self.assertEqual(set(OPTION.findall(words)) - options[name], set())
        documented = {option for page in PAGES for option in OPTION.findall(read(page))}
        self.assertEqual(set().union(*options.values()) - documented, set())


if __name__ == "__main__":
    unittest.main()
