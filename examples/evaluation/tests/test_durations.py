from durations import seconds


def test_one_unit():
    assert seconds("2m") == 120


def test_two_units():
    assert seconds("1h30m") == 5400
