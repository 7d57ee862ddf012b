"""The manual's commands run and print what it shows, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TESTED_ELSEWHERE = {"plugins.md", "lecture.md"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    """Each command, and the lines of its output that the page shows."""
    for block in blocks(page, "console"):
        for part in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *shown = part.splitlines()
            yield command, [line for line in shown if line.strip("… ")]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in TESTED_ELSEWHERE and blocks(page, "console")],
    ids=lambda page: page.name,
)
def test_commands(page, cli, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    shutil.copytree(ROOT / "docs/experiments", "docs/experiments")
    if any("-c turkish" in command or "bible/" in command for command, _ in commands(page)):
        for folder in request.getfixturevalue("data").iterdir():
            Path(folder.name).symlink_to(folder)
    for command, shown in commands(page):
        parts = re.fullmatch(r"(?:echo (.*) \| )?lmlab (.*?)(?: > (\S+))?", command)
        echoed, arguments, target = parts.groups()
        printed = cli(arguments, input=echoed and " ".join(shlex.split(echoed))).stdout
        lines = iter(printed.splitlines())
        assert [line for line in shown if line not in lines] == [], printed
        if target:
            Path(target).write_text(printed, encoding="utf-8")


def test_the_readmes_first_command_prints_its_table(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    first = blocks(PAGES[0], "sh")[0].replace("\\\n", "")
    assert cli(first.partition("bin/lmlab ")[2]).stdout == blocks(PAGES[0], "text")[0]


def test_the_python_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(ROOT / "docs/python.md", "python")[0], {})
    assert "test split" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
