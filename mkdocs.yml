site_name: plexity
site_description: Where the structure in your data lives
use_directory_urls: false
strict: true
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
  omitted_files: warn
markdown_extensions:
  - tables
  - toc
hooks: [docs/public_names.py]
exclude_docs: "*.py"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_", "!^(report|to_dict|law)$"]
            heading_level: 3
            members_order: source
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - Start here: index.md
  - Tables:
      - The spectrum: spectrum.md
      - An analysis of spike trains: analysis.md
      - Wide tables: wide.md
      - Models: models.md
      - Input: input.md
      - Sampling: sampling.md
      - The solver: solver.md
  - Automata:
      - Cellular automata: automata.md
      - The atlas: atlas.md
  - Series:
      - Drift and diffusion: series.md
      - The domino automaton: domino.md
  - Images:
      - Patterns: patterns.md
  - Strings:
      - Algorithmic complexity: complexity.md
      - The rule of a sequence: sequences.md
  - Learners:
      - Propensities: learning.md
      - Evidence: evidence.md
  - Reference:
      - Python: api.md
      - Benchmarks: benchmarks.md
      - Where the papers are wrong: papers.md
      - Adding an instrument: extending.md
