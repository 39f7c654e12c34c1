import re
from pathlib import Path

import pytest

from cardhall.runtime.settings import SERVICES, SettingsError, load_settings
from cardhall.stack.in_process import app_module

TEXT = 'log_level = "DEBUG"\n\n[table]\ntables_max = 7\n\n[gateway]\ncalls_per_second = 3\n'


def table_settings(file):
    return load_settings(app_module("table").Settings, "table", file)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_an_editor_saved_it(tmp_path, encoding, newline):
    file = tmp_path / "cardhall.toml"
    file.write_text(TEXT, encoding=encoding, newline=newline)
    settings = table_settings(file)
    assert (settings.log_level, settings.tables_max) == ("debug", 7)


def test_a_variable_overrides_the_file(tmp_path, monkeypatch):
    (file := tmp_path / "cardhall.toml").write_text(TEXT)
    monkeypatch.setenv("CARDHALL_TABLES_MAX", "9")
    assert table_settings(file).tables_max == 9


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("[table]\ntable_max = 7", "Did you mean tables_max"),
        ("[table]\ntables_max = 0", "tables_max: Input should be greater than 0"),
        ('listen = "7350"', "not an address"),
        ('secrets = "a\\u0000b"', "secrets holds a control character"),
        ("listen =", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, saying):
    (file := tmp_path / "cardhall.toml").write_text(text)
    with pytest.raises(SettingsError, match=saying):
        table_settings(file)


@pytest.mark.parametrize("service", SERVICES)
def test_every_setting_is_in_the_docs(service):
    docs = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    names = app_module(service).Settings.model_fields
    assert [name for name in names if not re.search(rf"[`\[.]{name}\b", docs)] == []
