name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  packages:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - name: Point the registries' pages at this repository
        run: |
          url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY
          npm pkg set repository.type=git repository.url="$url.git" homepage="$url" bugs.url="$url/issues"
      - run: npm run package
      - run: python -m pip install build && python -m build
      - name: Check that the tag names both versions
        run: |
          version=${GITHUB_REF_NAME#v}
          test "$(node -p 'require("./package.json").version')" = "$version"
          test -f "dist/assertdebug-$version-py3-none-any.whl"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag dist/*.vsix dist/*.whl dist/*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
