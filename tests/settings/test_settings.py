import pytest

from groundswell.core.errors import InputError
from groundswell.settings import load_settings


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[detect]\nalert_per_day = 2", ["'detect.alert_per_day'", "'alerts_per_day'?"]),
        ("[topic.flu]\nseeds = ['a']", ["'topic'", "'topics'?"]),
        ("[topics.flu]\nseed = ['a']", ["'topics.flu.seed'", "'seeds'?"]),
        ("[topics.flu]\nmethod = 'rmtl'", ["topics.flu.method", "'rmtfl'?"]),
        ("[topics.flu]\nlead = [1, -1]", ["topics.flu.lead", "greater than or equal to 0"]),
        ("[backtest]\nrefit = 'nevr'", ["backtest.refit", "'never'?"]),
        ("[backtest]\nrefit = -3", ["backtest.refit", "greater than 0"]),
        ("timezone = 'America/NewYork'", ["timezone", "'America/New_York'?"]),
        ("[posts]\ntimezone = 'UTC'", ["'posts.timezone'", "belongs at the top"]),
        ("[detect]\nalerts_per_day = nan", ["detect.alerts_per_day"]),
        ("[detect]\nalerts_per_day = true", ["detect.alerts_per_day"]),
        ("[topics.flu]\nlead = 1", ["topics.flu", "seeds"]),
        ("[topics.flu]\nseeds = ['!!']", ["topics.flu.seeds", "'!!'"]),
        ("[detect]\nkinds = ['flod']", ["detect.kinds", "'flood'?"]),
        ("[detect]\nkinds = []", ["detect.kinds", "at least 1"]),
        ("[[rules]]\nplaces = 'Ohio'", ["rules[1]", "needs words or kinds"]),
        ("[[rules]]\nwords = 'a'\n[[rules]]\nword = 'b'", ["'rules[2].word'", "'words'?"]),
        ("[[rules]]\nkinds = 'tornado'", ["rules[1].kinds", "'storm'"]),
        ("[[rules]]\nwords = '!'", ["rules[1]", "'!' holds no word"]),
        ("[[rules]]\nwords = 'a'\nauthors = 0", ["rules[1].authors", "greater than 0"]),
        ("posts = 3", ["posts should be a table"]),
        ("period = day", ["line 1", "quotes"]),
    ],
)
def test_a_mistake_is_named(tmp_path, text, said):
    (tmp_path / "groundswell.toml").write_text(text)
    with pytest.raises(InputError) as error:
        load_settings(tmp_path)
    assert all(part in str(error.value) for part in ["groundswell.toml", *said]), error.value


def test_a_file_from_notepad_is_read(tmp_path):
    (tmp_path / "groundswell.toml").write_bytes("\ufeff[posts]\r\nfiles = 'são.csv'\r\n".encode())
    assert load_settings(tmp_path).posts.files == ["são.csv"]


def test_a_secret_is_not_repeated(tmp_path):
    (tmp_path / "groundswell.toml").write_text("[notify]\nurls = [['mailto://me:hunter2@x']]")
    with pytest.raises(InputError) as error:
        load_settings(tmp_path)
    assert "hunter2" not in str(error.value)
