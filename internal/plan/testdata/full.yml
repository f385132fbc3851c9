# A plan that uses every key.
version: 1
image: golang:1.26@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
limits:
  timeout: 15m
  memory: 2g
env:
  TZ: UTC
  RETRIES: 3
checks:
  unit:
    workdir: ./services/api/
    limits: {cpus: 1.5, pids: 512, disk: 1GiB, shm: 64Mi, log: 256 KB}
    env:
      TZ: Europe/Zürich
      VERBOSE: true
    steps:
      - argv: [go, vet, ./...]
      - name: Test
        shell: bash
        run: |
          go test ./... | tee test.log
          echo done
    artifacts:
      - test.log
      - /workspace/services/api/out/**/*.xml
    exclude: [.env, ./secrets/]
  lint:
    image: oci:images/lint
    steps:
      - run: make lint
