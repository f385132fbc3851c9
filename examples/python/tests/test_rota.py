import pytest

from shifts import rota


def test_teams_take_turns():
    assert rota(["Mon", "Tue", "Wed"], ["red", "blue"]) == {"red": ["Mon", "Wed"], "blue": ["Tue"]}


def test_a_rota_needs_a_team():
    with pytest.raises(ValueError):
        rota(["Mon"], [])
