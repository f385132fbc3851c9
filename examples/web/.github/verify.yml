version: 1
# `make example-images` makes this: Node, Playwright and Debian's Chromium.
# The standard image, from `make standard-image`, has them too.
image: oci:../../bin/example-images:web
limits: {timeout: 3m}
checks:
  browser:
    services:
      - {name: dev, argv: [node, server.js], port: 3000}
    steps:
      - run: >-
          node --test --test-reporter=spec --test-reporter-destination=stdout
          --test-reporter=junit --test-reporter-destination="$VERIFY_REPORTS/junit.xml" bill.test.js
    artifacts: [screenshot.png]
