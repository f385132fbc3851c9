version: "2"
run:
  build-tags: [netgo, osusergo, runc_nocriu]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, nilerr, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    misspell:
      # The contract spells its reason this way.
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
