ARG BASE=debian:stable-slim

# The standard verification image, for checks to run in:
#
#   make standard-image
#
# BASE must be Debian 13 or later. The recipe is in docker/verify and not here,
# so that the hash of that folder covers it.
FROM ${BASE} AS standard

COPY docker/verify /opt/verify
RUN sh /opt/verify/install

ENV LANG=C.UTF-8 CHROME_BIN=/usr/bin/chromium PLAYWRIGHT_BROWSERS_PATH=/opt/verify/browsers
ARG CONTEXT_HASH
LABEL verify-action.context-hash=${CONTEXT_HASH}
USER 10001:10001
WORKDIR /workspace

# The command line in an image, for CI systems other than GitHub's. It comes
# last, which makes it the default target:
#
#   make build
#   podman build -t verify-action .
#
# The binary is static, so any base will do. One that already has the three
# packages below needs no network.
FROM ${BASE} AS cli

# With INSTALL=false, the base is taken as it is.
ARG INSTALL=true
RUN set -eu; \
    missing=; \
    command -v git >/dev/null || missing="$missing git"; \
    command -v mkfs.ext4 >/dev/null || [ -x /sbin/mkfs.ext4 ] || missing="$missing e2fsprogs"; \
    [ -s /etc/ssl/certs/ca-certificates.crt ] || [ -s /etc/pki/tls/certs/ca-bundle.crt ] || missing="$missing ca-certificates"; \
    if [ -z "$missing" ] || [ "$INSTALL" = false ]; then \
        :; \
    elif command -v apt-get >/dev/null; then \
        apt-get update; \
        DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing; \
        rm -rf /var/lib/apt/lists/*; \
    elif command -v apk >/dev/null; then \
        apk add --no-cache $missing; \
    else \
        echo "The base image lacks$missing, and has neither apt-get nor apk. Use another BASE, or --build-arg INSTALL=false." >&2; \
        exit 1; \
    fi

COPY bin/verify-action /usr/local/bin/verify-action

# Layers cannot be unpacked on overlayfs, which a container's own root is.
ENV VERIFY_ACTION_CACHE_DIR=/var/cache/verify-action
VOLUME /var/cache/verify-action

WORKDIR /workspace
ENTRYPOINT ["/usr/local/bin/verify-action"]
CMD ["--help"]
