from durations import seconds


def test_three_units():
    assert seconds("2h5m9s") == 7509


def test_hours_and_seconds():
    assert seconds("1h1s") == 3601
