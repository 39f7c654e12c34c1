import pytest

from cardhall.leaderboard.settings import Settings
from cardhall.runtime.settings import SettingsError, load_settings


@pytest.mark.parametrize("typed", ["America/New_York", " america/new york "])
def test_a_time_zone_is_found_as_people_type_it(typed):
    settings = load_settings(Settings, "leaderboard", overrides={"time_zone": typed})
    assert settings.time_zone == "America/New_York"


@pytest.mark.parametrize(
    ("overrides", "saying"),
    [
        ({"time_zone": "Asia/Kolkatta"}, "time_zone: .* Did you mean Asia/Kolkata"),
        ({"time_zone": "+5:30"}, "Name one such as"),
        ({"game_center_ids": {"poker": "x"}}, "game_center_ids: .*no game 'poker'"),
        ({"game_center_ids": {"trail": "x"}}, "a board for each room"),
    ],
)
def test_a_wrong_setting_is_named_with_its_cure(overrides, saying):
    with pytest.raises(SettingsError, match=saying):
        load_settings(Settings, "leaderboard", overrides=overrides)
