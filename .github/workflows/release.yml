# Builds, checks and publishes the packages from a tag such as v0.3.0. docs/development.md says what to set up first.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/setup-go@v6
        with:
          go-version-file: examples/go/go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      - name: The tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"
      - run: npm test
      - run: npm run package
      - run: npm run check-packages
      - uses: actions/upload-artifact@v4
        with:
          name: out
          path: out

  publish:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    # One job for each, so that one that fails can be run again alone.
    strategy:
      fail-fast: false
      matrix:
        target: [github, js, python, java, go]
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: out
          path: out
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - if: matrix.target == 'github'
        run: |
          tar --create --gzip --file java.tgz --directory out java
          tar --create --gzip --file go.tgz --directory out go
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes out/js/* out/python/* java.tgz go.tgz
        env:
          GH_TOKEN: ${{ github.token }}
      - if: matrix.target == 'js'
        run: npm publish ./out/js/*.tgz
      - if: matrix.target == 'python'
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: out/python
      - if: matrix.target == 'java'
        run: npx --yes --package publib@0.2.1061 publib-maven out/java
        env:
          MAVEN_SERVER_ID: central-ossrh
          MAVEN_USERNAME: ${{ secrets.MAVEN_USERNAME }}
          MAVEN_PASSWORD: ${{ secrets.MAVEN_PASSWORD }}
          MAVEN_GPG_PRIVATE_KEY: ${{ secrets.MAVEN_GPG_PRIVATE_KEY }}
          MAVEN_GPG_PRIVATE_KEY_PASSPHRASE: ${{ secrets.MAVEN_GPG_PRIVATE_KEY_PASSPHRASE }}
      # Go finds a module in a subfolder by a tag with that folder's name. Its commit is on no branch.
      - if: matrix.target == 'go'
        working-directory: out/go
        run: |
          git init --quiet && git add --all
          git -c user.name=github-actions -c user.email=github-actions@github.com commit --message "Go module $GITHUB_REF_NAME"
          gh auth setup-git
          git push "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "HEAD:refs/tags/cfnkube/$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
