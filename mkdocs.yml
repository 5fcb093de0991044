# The manual as a site, which `make docs` builds. Paths in `nav` start at the repository's root, as the hooks arrange.
site_name: krnl
site_dir: build/site
use_directory_urls: false # So that the pages open from the disk too.
hooks: [tools/site/hooks.py]

strict: true # Each of these warnings is an error.
validation:
  absolute_links: warn
  anchors: warn
  not_found: warn
  omitted_files: warn
  unrecognized_links: warn

theme:
  name: material
  font: false # They would come from the network.
  features: [content.code.copy, navigation.footer, navigation.tabs]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}} # A git host's anchors.

nav:
  - Start:
      - README.md
      - docs/install.md
      - docs/tutorial.md
      - examples/README.md
      - docs/README.md
  - Guides:
      - Computing with arrays:
          - docs/arrays.md
          - docs/indexing.md
          - docs/reductions.md
          - docs/sorting.md
          - docs/products.md
          - docs/layers.md
          - docs/linalg.md
          - docs/fft.md
          - docs/complex.md
          - docs/random.md
          - docs/sparse.md
          - docs/files.md
      - Writing programs:
          - docs/fusion.md
          - docs/gradients.md
          - docs/replay.md
          - docs/profiling.md
          - docs/custom-kernels.md
      - With other libraries:
          - docs/torch.md
          - docs/interop.md
          - docs/scipy.md
  - Reference:
      - API:
          - docs/api.md
          - docs/api/classes.md
          - docs/api/ops.md
          - docs/api/functions.md
          - docs/api/constants.md
          - docs/api/fft.md
          - docs/api/linalg.md
          - docs/api/random.md
          - docs/api/sparse.md
          - docs/api/torch.md
          - docs/api/dask.md
          - docs/api/array_api.md
      - docs/ops.md
      - docs/functions.md
      - docs/command-line.md
      - docs/devices.md
      - docs/portability.md
      - docs/limits.md
      - docs/accuracy.md
      - docs/performance.md
  - Internals:
      - CONTRIBUTING.md
      - docs/architecture.md
      - docs/extending.md
      - shaders/README.md
