version: 1
# `make example-images` makes these three from Debian's packages. A real project
# names postgres:17 and redis:8, and pins them with `verify-action pin`.
image: oci:../../bin/example-images:clients
limits: {timeout: 3m}
checks:
  database:
    services:
      - name: postgres
        image: oci:../../bin/example-images:postgres
        env: {POSTGRES_PASSWORD: test, POSTGRES_DB: bank}
        port: 5432
    env: {PGHOST: 127.0.0.1, PGUSER: postgres, PGPASSWORD: test, PGDATABASE: bank}
    steps:
      - argv: [psql, -qAt, -v, ON_ERROR_STOP=1, -f, schema.sql, -f, transfer_test.sql]
  cache:
    services:
      - name: redis
        image: oci:../../bin/example-images:redis
        ready: Ready to accept connections
    steps:
      - run: |
          redis-cli -e incrby visits 41
          test "$(redis-cli incr visits)" = 42
          redis-cli -e save
