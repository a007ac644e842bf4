import pytest


@pytest.fixture
def plate():
    """A small steel cantilever as a dict, with any fields changed."""

    def state(**changes):
        stated = {"size": [120, 60], "thickness": 5, "resolution": 40, "material": "steel", "volume": 0.4}
        stated["supports"] = [{"where": {"x": "min"}}]
        stated["loads"] = [{"where": {"x": "max", "y": "middle"}, "force": [0, -1000]}]
        return stated | changes

    return state
