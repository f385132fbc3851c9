UNITS = {"h": 3600, "m": 60, "s": 1}


def seconds(text):
    return int(text[:-1]) * UNITS[text[-1]]
