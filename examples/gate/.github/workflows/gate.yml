name: gate
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/verify-action@v1
        with:
          # A label waives only in the run that adding it starts, so the next push is judged in full.
          waive: |
            ${{ github.event.action == 'labeled' && github.event.label.name == 'waive-regression' && 'regression' || '' }}
            ${{ github.event.action == 'labeled' && github.event.label.name == 'waive-protect' && 'protect' || '' }}
            ${{ github.event.action == 'labeled' && github.event.label.name == 'waive-plan' && 'plan' || '' }}
