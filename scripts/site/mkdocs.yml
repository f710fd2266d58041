# gather.py copies this to build/site-source, where its paths start from, and adds the navigation.
site_name: Headrace
docs_dir: pages
site_dir: ../site

theme:
  name: material
  font: false  # They would come from Google.
  icon:
    logo: material/water
  palette:
    primary: blue grey
    accent: teal
  features: [content.code.copy, navigation.footer, navigation.top, search.highlight, toc.follow]
extra_css: [assets/manual.css]
extra:
  generator: false
  polyfills: [assets/iframe-worker.js]

validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn
not_in_nav: "*"

markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight:
      pygments_lang_class: true
      default_lang: output  # for commands: no colors, but apart from the blocks of text
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # as GitHub's

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
            signature_crossrefs: true
            line_length: 80
