import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from msgspec.structs import astuple

from groundswell import text
from groundswell.core.errors import GroundswellError
from groundswell.core.kinds import HAZARDS, KINDS, SUBKINDS
from groundswell.text import languages as folder
from groundswell.text.kinds import classify
from groundswell.text.languages import languages

each = pytest.mark.parametrize("language", languages().values(), ids=languages())


def patterns(language):
    lists = [*(astuple(words) for words in language.kinds.values()), astuple(language.context)]
    return [entry for group in lists for entries in group for entry in entries]


def test_there_are_twenty_languages():
    assert " ".join(languages()) == "ar de en es fa fr hi id it ja ko nl pl pt ru sw tl tr uk zh"


@each
def test_a_language_has_every_list(language):
    assert list(language.kinds) == list(SUBKINDS)
    assert all(words.sure or words.likely for words in language.kinds.values())
    assert all(astuple(language.context))
    assert len(language.stop_words) >= 50
    assert set(language.starters) == {"flu", *HAZARDS}
    for starter in language.starters.values():
        assert {"seeds", "keywords"} <= set(starter) <= {"seeds", "keywords", "exclude"}
    assert set(language.places) <= set(languages()["en"].places)


@each
def test_only_kinds_and_context_have_patterns(language):
    starters = [words for starter in language.starters.values() for words in starter.values()]
    plain = [language.stop_words, language.prefixes, *language.places.values(), *starters]
    assert [word for words in plain for word in words if re.search(r"[*/]|\.\.\.", word)] == []


@each
def test_patterns_are_well_formed(language):
    faults = (
        r"[^\s/]\*[^\s/.-]",  # a star within a word
        r"(^|[\s/])\*+($|[\s/])",  # a star alone
        r"(^|[\s/])/|/($|\s)",  # an empty alternative
        r"^\.\.\.|\.\.\.$",  # a gap at an end
        r"^\W*$",  # no word
    )
    assert list(filter(re.compile("|".join(faults)).search, patterns(language))) == []


@pytest.mark.parametrize("code", languages())
def test_nine_in_ten_examples_get_their_kind(code):
    examples = pl.read_csv(Path(__file__).with_name("examples") / f"{code}.tsv", separator="\t", quote_char=None)
    assert set(examples["kind"]) == set(KINDS)
    wrong = examples.with_columns(given=classify(examples["text"])["kind"]).filter(pl.col("kind") != pl.col("given"))
    assert len(wrong) <= len(examples) / 10, wrong.rows()


def test_a_new_file_is_a_language_and_a_mistake_in_it_is_named(tmp_path, monkeypatch):
    shutil.copy(folder._FOLDER / "es.toml", tmp_path / "gl.toml")
    spanish = languages()["es"]
    monkeypatch.setattr(folder, "_FOLDER", tmp_path)
    assert languages.__wrapped__() == {"gl": spanish}
    (tmp_path / "fr.toml").write_text('stopwords = ["le"]')
    with pytest.raises(GroundswellError, match=r"fr\.toml.*stopwords"):
        languages.__wrapped__()


def test_the_word_lists_and_the_registry_load_no_numerical_library():
    code = """
import sys, groundswell.detect.registry, groundswell.text.languages
print(*{"numba", "numpy", "polars", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_every_exported_name_can_be_imported():
    assert all(hasattr(text, name) for name in text.__all__)
    assert not hasattr(text, "np")
