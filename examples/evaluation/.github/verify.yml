version: 1
image: python:3.13
checks:
  fix:
    prepare: pip
    # The candidates do not see one another.
    exclude: [/candidates]
    held-out: [{from: held-out, to: tests/held_out}]
    steps:
      - run: python3 -m pytest --junitxml="$VERIFY_REPORTS/junit.xml"
    judge:
      from: judge
      argv: [python3, /judge/score.py]
      min: {correct: 1}
    metrics:
      lines: {max: 40, better: lower}
