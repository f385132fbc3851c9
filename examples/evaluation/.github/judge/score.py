"""Scores a candidate by its answers, which are compared here, out of its reach."""

import json
import os
import urllib.request
from pathlib import Path

ANSWERS = {"45s": 45, "3m20s": 200, "10h0m1s": 36001}
PROGRAM = "import sys, durations\nfor text in sys.argv[1:]: print(durations.seconds(text))"


def run(**request):
    with urllib.request.urlopen(os.environ["VERIFY_RUN_URL"], json.dumps(request).encode()) as answer:
        return json.load(answer)


head = run(revision="head", argv=["python3", "-c", PROGRAM, *ANSWERS])
right = sum(got == str(want) for got, want in zip(head["stdout"].splitlines(), ANSWERS.values()))
correct = {
    "score": None if head["verdict"] == "blocked" else right / len(ANSWERS),
    "reason": f"{right} of {len(ANSWERS)} answers are right",
    "evidence": [{"run": head["name"]}],
}
source = Path("/head/durations.py")
lines = len(source.read_bytes().splitlines()) if source.is_file() else 0
print(json.dumps({"scores": {"correct": correct}, "measurements": {"lines": lines}}))
