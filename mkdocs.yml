site_name: isqa-bench
site_description: Benchmarks for agents who communicate by sketching.
site_dir: build/site
strict: true
# Pages are then plain files, which also open from disk.
use_directory_urls: false
watch: [tools]
hooks: [tools/site_hooks.py]
# These are the repository's other pages, which tools/site_hooks.py adds if the manual links to them.
not_in_nav: /repository/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Switch to light mode }

markdown_extensions:
  - tables
  - toc: { permalink: true, toc_depth: 3 }
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., registry]
          options:
            # Two arguments may share one description, which Griffe would warn about.
            docstring_options: { warnings: false }
            extensions: [tools/site_comments.py]
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - how-to/install.md
      - how-to/run.md
      - how-to/python.md
      - how-to/write-a-plugin.md
      - how-to/add-a-game.md
      - how-to/train.md
      - how-to/reinforcement-learning.md
      - how-to/language-models.md
      - how-to/photos.md
      - how-to/own-data.md
      - how-to/external-methods.md
      - how-to/long-runs.md
      - how-to/reports.md
      - how-to/reproduce.md
      - how-to/leaderboards.md
      - how-to/human-studies.md
  - Concepts:
      - concepts/isqa.md
      - concepts/feedback.md
      - concepts/channel.md
      - concepts/group.md
      - concepts/referential.md
      - concepts/conventions.md
      - concepts/pictionary.md
      - concepts/judges.md
      - concepts/statistics.md
      - concepts/paper.md
  - Findings: findings.md
  - Leaderboards: leaderboards/index.html
  - Reference:
      - reference/commands.md
      - reference/api.md
      - reference/components.md
      - reference/glossary.md
      - reference/limits.md
      - reference/speed.md
      - reference/design.md
