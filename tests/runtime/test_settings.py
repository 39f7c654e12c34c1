import re
from pathlib import Path

import pytest

from cardhall.matchmaking.rooms.rooms_file import load_rooms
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


def settings_from(tmp_path, service, line):
    (file := tmp_path / "cardhall.toml").write_text(f"[{service}]\n{line}\n", encoding="utf-8")
    return load_settings(app_module(service).Settings, service, file)


@pytest.mark.parametrize(
    ("typed", "size"),
    [
        *((f'"{text}"', 200 * 10**9) for text in ("200GB", " 200\u00a0gb ", "200G", "0.2 TB")),
        *((f'"{text}"', 200 << 30) for text in ("200GiB", "200Gi")),
        ('"1_000 GB"', 10**12),
        ("5_000_000_000", 5 * 10**9),
        ("0", 0),
        ('""', 0),
    ],
)
def test_a_size_is_read_as_people_type_it(tmp_path, typed, size):
    settings = settings_from(tmp_path, "table", f"database_capacity = {typed}")
    assert settings.database_capacity == size


@pytest.mark.parametrize(
    "line",
    [
        *(
            f'database_capacity = "{text}"'
            for text in ("1,000GB", "1,5 TB", "1.000 GB", "1 000 GB", "1TB 500GB", "2 GB?", "200")
        ),
        *(f"database_capacity = {value}" for value in ("200", "-5", "true", "inf")),
        *(f"starting_chips = {value}" for value in ("200.000", '"200.000"', '"200,000"', "true")),
        "ads = { daily_coins_max = 1.000 }",
        'log_format = "xml"',
        'test_store = "maybe"',
    ],
)
def test_a_value_that_could_be_misread_is_refused_by_name(tmp_path, line):
    with pytest.raises(SettingsError, match=rf": {line.split()[0]}\b"):
        settings_from(tmp_path, "wallet", line)


def test_choices_and_switches_are_read_in_any_case(tmp_path, monkeypatch):
    monkeypatch.setenv("CARDHALL_TEST_STORE", "Yes ")
    settings = settings_from(
        tmp_path,
        "wallet",
        'log_format = "JSON"\nlog_level = " Debug"\n[wallet.app_store]\nbundle_id = "a.B"\n'
        'root_certificates = ["a"]\nenvironments = ["sandbox"]\nonline_checks = " OFF"',
    )
    assert (settings.log_format, settings.log_level, settings.test_store) == ("json", "debug", True)
    store = settings.app_store
    assert (store.environments, store.online_checks, store.bundle_id) == (
        ("Sandbox",),
        False,
        "a.B",
    )


@pytest.mark.parametrize(
    "line", ["settings = { ante = 1.000 }", "pace = { next_hand_ms = 10.000 }"]
)
def test_a_rooms_number_with_a_dot_for_thousands_is_refused(tmp_path, line):
    buy_ins = "".join(f"buy_in_{key} = 500_000\n" for key in ("min", "default", "max"))
    (file := tmp_path / "rooms.toml").write_text(
        f'[rooms.a]\nname = "A"\ngame = "rummy"\n{buy_ins}{line}'
    )
    with pytest.raises(SettingsError, match=line.split()[3]):
        load_rooms(file)
