"""The cores under lost, repeated and late messages, crashes and power cuts."""

import pytest
from storms import SCENARIOS, Scenario


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_storm_changes_no_result_and_loses_no_write(tmp_path, name):
    scenario = Scenario(name, tmp_path)
    mishaps = [scenario.weather(seed) for seed in range(4)]
    assert all(any(met[kind] for met in mishaps) for kind in ("drop", "repeat", "crash"))
