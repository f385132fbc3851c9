markers: [go.mod]
inputs: ["**/go.mod", "**/go.sum", go.work, go.work.sum]
env: {GOMODCACHE: $VERIFY_DEPS/mod, GOTOOLCHAIN: local}
offline-env: {GOPROXY: "off"}
registry-env: {GOPROXY: $VERIFY_REGISTRY}
fetch:
  - run: go mod download
steps:
  - {name: test, run: 'go test -json ./... >"$VERIFY_REPORTS/go.json"'}
reports: [$VERIFY_REPORTS/go.json]
