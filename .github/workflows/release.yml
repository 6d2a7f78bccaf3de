name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup default 1.95.0
      - run: deploy/package archives
        env:
          AWS_LC_SYS_PREBUILT_NASM: "1"
      - name: Try the archive
        run: |
          mkdir unpacked && cd unpacked
          tar -xzf ../archives/*.tar.gz
          [[ $(./terrata --version) == "terrata ${GITHUB_REF_NAME#v}" ]]
          ./terrata show stackit-602 | ./terrata match
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: archives/*

  release:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum terrata-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes terrata-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}

  # REGISTRY is a variable of the repository. Without REGISTRY_USER and REGISTRY_TOKEN, the workflow's own token is used.
  image:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --file deploy/Containerfile --tag terrata . && docker run --rm terrata show stackit-602
      - name: Publish
        if: env.REGISTRY != ''
        run: |
          image=$REGISTRY/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login "$REGISTRY" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_TOKEN"
          docker tag terrata "$image"
          docker push "$image"
        env:
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
