name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

# One run at a time, so that an older site never replaces a newer one.
concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      upload: ${{ steps.upload.outcome }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install .
      # A saved cache cannot change, so each run saves its own and restores the newest.
      - uses: actions/cache/restore@v5
        id: cache
        with:
          path: .evalreport
          key: evalreport-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: evalreport-
      - run: evalreport build studies/ -o _site
      - run: evalreport cache prune --days 7
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && hashFiles('.evalreport/**') != '' }}
        with:
          path: .evalreport
          key: ${{ steps.cache.outputs.cache-primary-key }}
      # A failed model fails the run, but its site is written, and is published.
      - uses: actions/upload-pages-artifact@v5
        id: upload
        if: ${{ !cancelled() && hashFiles('_site/index.html') != '' }}
        with:
          path: _site

  deploy:
    needs: build
    if: ${{ !cancelled() && needs.build.outputs.upload == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v5
        id: deploy
