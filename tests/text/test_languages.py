import shutil
import subprocess
import sys

import pytest

from groundswell import text
from groundswell.core.errors import GroundswellError
from groundswell.text import languages as folder
from groundswell.text.languages import languages

each = pytest.mark.parametrize("language", languages().values(), ids=languages())


@each
def test_a_language_has_only_the_lists_that_english_has(language):
    english = languages()["en"]
    assert set(language.kinds) <= set(english.kinds)
    assert set(language.places) <= set(english.places)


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
