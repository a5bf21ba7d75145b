# A tag such as v1.2.3 publishes the image and the chart as packages of this repository's owner.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read
  packages: write

concurrency: release

env:
  REGISTRY: ghcr.io

jobs:
  names:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.names.outputs.version }}
      image: ${{ steps.names.outputs.image }}
      charts: ${{ steps.names.outputs.charts }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - id: names
        run: node scripts/release.mjs names "$REGISTRY" "$GITHUB_REPOSITORY" "$GITHUB_REF_NAME" >> "$GITHUB_OUTPUT"

  # Each is built on its own kind of machine, since compiling under emulation takes very long.
  image:
    needs: names
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-24.04 }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    env:
      VERSION: ${{ needs.names.outputs.version }}
      TAGGED: ${{ needs.names.outputs.image }}:${{ needs.names.outputs.version }}-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - name: Build
        run: >-
          docker build --tag "$TAGGED"
          --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          --label "org.opencontainers.image.revision=$GITHUB_SHA"
          --label "org.opencontainers.image.version=$VERSION" .
      - name: See that it starts, and that its native module loads
        run: |
          test "$(docker run --rm --read-only "$TAGGED" --version)" = "$VERSION"
          docker run --rm --read-only --workdir /opt/countersign --entrypoint node "$TAGGED" \
            --eval 'require("better-sqlite3")(":memory:")'
      - name: Push
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker push "$TAGGED"

  # The chart comes last, so that it never names an image that is not there.
  publish:
    needs: [names, image]
    runs-on: ubuntu-24.04
    env:
      VERSION: ${{ needs.names.outputs.version }}
      IMAGE: ${{ needs.names.outputs.image }}
      CHARTS: ${{ needs.names.outputs.charts }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - name: Sign in
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          helm registry login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
      - name: Give both images one tag
        run: docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION-amd64" "$IMAGE:$VERSION-arm64"
      - name: Push the chart
        run: |
          node scripts/release.mjs chart "$IMAGE" "$RUNNER_TEMP"
          helm push "$RUNNER_TEMP/countersign-$VERSION.tgz" "$CHARTS"
          echo "Install the chart \`$CHARTS/countersign\` with \`--version $VERSION\`." >> "$GITHUB_STEP_SUMMARY"
