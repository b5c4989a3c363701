"""The manual's examples run, its settings are valid, it names all that is public, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from support import cli
from typer.main import get_command

import groundswell as gs
from groundswell.cli.commands import app
from groundswell.settings import validate

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "demo"))
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


@pytest.mark.parametrize("page", pages_with("toml"))
def test_settings_examples_are_valid(page):
    for block in blocks(page, "toml"):
        validate(tomllib.loads(block), page.name)


def test_the_tutorial_runs_on_the_demos_files(demo, tmp_path):
    shutil.copy(demo / "posts.csv", tmp_path)
    shutil.copy(demo / "protests.csv", tmp_path)
    lines = [line for block in blocks(ROOT / "docs/tutorial.md", "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("groundswell ")]
    assert commands[0] == ["demo"] and len(commands) > 3
    for command in commands[1:]:
        done = cli(tmp_path, *command)
        assert done.returncode == 0, done.stderr
    assert (tmp_path / "out/backtest/scores.csv").exists()


def names_in(page):
    """The words that a page sets as code."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"```.*?```|`.*?`", text, re.DOTALL))))


def test_every_command_and_option_is_named():
    commands = get_command(app).commands
    options = {name for command in commands.values() for option in command.params for name in option.opts}
    assert {*commands, *(name for name in options if name.startswith("--"))} - names_in("commands.md") == set()


def test_every_public_name_is_named():
    assert set(gs.__all__) - names_in("python.md") == set()


def test_every_output_and_its_columns_are_named(demo):
    files = [path for path in (demo / "out").rglob("*.csv") if "model-output" not in path.parts]
    assert len(files) > 5
    headers = [path.read_text(encoding="utf-8").partition("\n")[0].split(",") for path in files]
    wanted = {path.stem for path in files}.union(*headers)
    assert wanted - names_in("outputs.md") == set()


def test_the_settings_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts/settings_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["render"]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
