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
      history: ${{ steps.history.outcome }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Restore the history
        run: |
          if git rev-parse --quiet --verify origin/evalreport-history; then
            git restore --source origin/evalreport-history _history
          fi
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
      - run: evalreport build studies/ -o _site --history _history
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
      - uses: actions/upload-artifact@v6
        id: history
        if: ${{ !cancelled() && hashFiles('_history/*.jsonl') != '' }}
        with:
          name: history
          path: _history/*.jsonl
          overwrite: true

  # The only job that may push, so it runs nothing of the studies.
  record:
    needs: build
    if: ${{ !cancelled() && needs.build.outputs.history == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v7
        with:
          name: history
          path: ${{ runner.temp }}/history
      - name: Add the new lines to the history's branch
        run: |
          git switch evalreport-history || git switch --orphan evalreport-history
          mkdir -p _history
          for new in "$RUNNER_TEMP"/history/*.jsonl; do
            kept="_history/${new##*/}"
            touch "$kept"
            LC_ALL=C sort -u -o "$kept" "$kept" "$new"
          done
          git add --force _history
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git diff --cached --quiet || git commit -m "Record the scores of $GITHUB_SHA"
          git push origin evalreport-history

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
