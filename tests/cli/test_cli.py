import json
import subprocess
import sys
import tomllib

import pytest
from support import COMMAND, cli, configure, day, snapshot, stream, workspace

import groundswell as gs
from groundswell.cli.init import write_settings
from groundswell.cli.printing import ingest_text
from groundswell.sources.posts.batch import Batch
from groundswell.store import Inbox


def test_help_imports_nothing_heavy():
    script = "import sys, groundswell.cli.commands; print({'polars', 'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_version(tmp_path):
    assert subprocess.check_output([*COMMAND, "--version"], text=True).split() == ["groundswell", gs.__version__]


def test_from_files_to_a_report(tmp_path):
    stream().write_csv(tmp_path / "my posts.csv")
    (tmp_path / "flu.csv").write_text("location,date\n" + "".join(f"Elm,{day(n).date()}\n" for n in range(0, 40, 3)))
    assert "Topic flu" in cli(tmp_path, "init", "my posts.csv", "flu.csv", check=True).stdout
    assert "6,425 posts" in cli(tmp_path, "ingest", check=True).stdout
    done = cli(tmp_path, "run", check=True)
    assert done.stderr == ""
    assert done.stdout.strip().endswith(str(tmp_path / "out/report.html"))
    assert json.loads(cli(tmp_path, "status", "--json", check=True).stdout)["posts"] == 6425
    assert cli(tmp_path, "forget", "--author", "w30-1", input="n\n").returncode == 1
    assert "Removed 1 " in cli(tmp_path, "forget", "--author", "w30-1", input="y\n", check=True).stdout


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("[topics.flu]\nevents = 'missing.csv'", "missing.csv"),
        ("[topics.flu]\nkeywords = 'missing.txt'", "missing.txt"),
        ("[places]\nlevel = 'state'\nwatch = ['Ohioo']", "Ohioo"),
        ("[places]\nlevel = 'state'\ncountries = ['XQ']", "XQ"),
        ("period = 'month'", "period"),
    ],
)
def test_wrong_input_gives_one_message_and_changes_nothing(tmp_path, settings, said):
    workspace(tmp_path, stream(days=2, events=())).run()
    stream(days=2, seed=1, events=()).write_csv(tmp_path / "in/more.csv")
    configure(tmp_path, settings)
    before, done = snapshot(tmp_path), cli(tmp_path, "run")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr
    assert snapshot(tmp_path) == before


def test_status_check_fails_when_a_collector_is_quiet(tmp_path):
    workspace(tmp_path)
    Inbox(tmp_path / "store").publish("bluesky", Batch(), None, None, posts_seen=1)
    assert cli(tmp_path, "status", "--check").returncode == 0
    configure(tmp_path, "[collect]\nquiet_minutes = 0.0001")
    done = cli(tmp_path, "status", "--check")
    assert (done.returncode, done.stderr) == (1, "groundswell: gone quiet: bluesky\n")


def test_an_empty_workspace_runs(tmp_path):
    write_settings(tmp_path, [], ["protest"], ["es", "pt"], "America/Bogota")
    space = gs.Workspace(tmp_path)
    assert space.run().is_empty()
    assert space.status()["posts"] == 0
    with pytest.raises(gs.InputError, match="exists already"):
        write_settings(tmp_path, [], [], [], "UTC")


def test_init_globs_a_series_of_files_and_hears_their_language(tmp_path):
    (tmp_path / "raw").mkdir()
    names = [f"raw/{number}.csv" for number in range(3)]
    for name in names:
        (tmp_path / name).write_text("time,text\n2024-01-01,não sei se você vai hoje com ela\n", encoding="utf-8")
    write_settings(tmp_path, names, ["flu"], [], "UTC")
    settings = settings_in(tmp_path)
    assert settings["posts"]["files"] == ["raw/*.csv"]
    assert "dor de garganta" in settings["topics"]["flu"]["keywords"]


def settings_in(folder):
    return tomllib.loads((folder / "groundswell.toml").read_text(encoding="utf-8"))


def test_init_finds_acled_among_many_posts_and_takes_its_country_and_types(tmp_path):
    for number in range(30):
        (tmp_path / f"{number}.jsonl").write_text('{"time": "2024-01-01", "text": "hola"}\n')
    rows = [f"2024-01-01,{kind},Mexico,Jalisco,Guadalajara\n" for kind in ("Protests", "Riots", "Battles")]
    (tmp_path / "export.csv").write_text("event_date,event_type,country,admin1,location\n" + "".join(rows))
    said = write_settings(tmp_path, ["."], [], [], "UTC")
    assert "export.csv: events (ACLED, 3 records, 2024-01-01 to 2024-01-01)" in said
    assert settings_in(tmp_path)["places"]["countries"] == ["Mexico"]
    assert settings_in(tmp_path)["topics"]["protest"]["types"] == ["Protests", "Riots"]


@pytest.mark.parametrize(
    ("places", "countries"),
    [("Georgia Ohio Texas", ["US"]), ("Georgia Armenia Turkey", None), ("Georgia", None), ("North South East", None)],
)
def test_init_takes_the_one_country_in_which_all_events_lie(tmp_path, places, countries):
    (tmp_path / "posts.csv").write_text("time,text\n2024-01-01,hello\n")
    rows = [f"{place},2024-01-{3 * day + 1:02}\n" for day, place in enumerate(places.split())]
    (tmp_path / "events.csv").write_text("location,date\n" + "".join(rows))
    write_settings(tmp_path, ["posts.csv", "events.csv"], [], [], "UTC")
    assert settings_in(tmp_path)["places"].get("countries") == countries


@pytest.mark.parametrize(("columns", "is_posts"), [("type,title", False), ("author,title", True), ("n,message", True)])
def test_init_tells_events_with_titles_from_posts(tmp_path, columns, is_posts):
    (tmp_path / "a.csv").write_text(f"location,date,{columns}\nOhio,2024-01-01,x,Roads are shut\n")
    write_settings(tmp_path, ["a.csv"], [], [], "UTC")
    assert (settings_in(tmp_path)["posts"]["files"] == ["a.csv"]) == is_posts
    assert ("topics" in settings_in(tmp_path)) != is_posts


def test_init_writes_the_settings_that_an_ambiguous_file_needs(tmp_path):
    (tmp_path / "flu.csv").write_text("location,date\nOhio,03/04/2020\n")
    assert "date_order" in write_settings(tmp_path, ["flu.csv"], [], [], "UTC")
    assert settings_in(tmp_path)["topics"]["flu"]["events"] == "flu.csv"


def test_init_keeps_a_table_with_unknown_columns_but_does_not_call_it_posts(tmp_path):
    (tmp_path / "a.csv").write_text("when,what\n2024-01-01,hello\n")
    assert "a.csv: posts" not in write_settings(tmp_path, ["a.csv"], [], [], "UTC")
    assert settings_in(tmp_path)["posts"]["files"] == ["a.csv"]


def test_many_damaged_files_take_few_lines():
    files = [
        {
            "file": f"{n}.csv",
            "posts": 1,
            "skipped": n,
            "example": "line 2: no time",
            "copies": 0,
            "barred": 0,
            "notices": 0,
            "problem": None,
        }
        for n in range(100)
    ]
    lines = ingest_text(files, 0, 100).splitlines()
    assert len(lines) == 7
    assert lines[0].startswith("99.csv")
    assert lines[5].startswith("94 more files: skipped 4,465 records")


def test_ingest_counts_what_a_files_notices_remove(tmp_path):
    workspace(tmp_path)
    tweets = [
        {"id_str": id, "created_at": "Mon Jan 01 10:00:00 +0000 2024", "text": id, "user": {"id_str": "7"}}
        for id in "12"
    ]
    (tmp_path / "in/a.jsonl").write_text(
        "".join(json.dumps(r) + "\n" for r in [*tweets, {"delete": {"status": {"id_str": "1"}}}])
    )
    said = cli(tmp_path, "ingest", check=True).stdout
    assert all(part in said for part in ("Read 2 posts", "Left out 1 deleted", "Applied 1 record", "holds 1 post"))
