project:
  type: website
  output-dir: _docs
  resources: [fonts]

format:
  html:
    theme: cosmo
    css: styles.css
    from: markdown-smart # a docstring's quotes and an option's dashes stay as typed
    toc: true
    toc-depth: 4
    code-overflow: wrap
    html-math-method: mathml # needs nothing from the network
    include-after-body: # Chromium draws a combining tilde or dot beside its letter
      text: |
        <script>
        for (const accent of document.querySelectorAll("mover > mo"))
          accent.textContent = accent.textContent.replace("\u0303", "\u02dc").replace("\u0307", "\u02d9");
        </script>
    grid:
      sidebar-width: 260px
      body-width: 1000px
      margin-width: 180px

website:
  title: rlf_nb
  page-navigation: true
  navbar:
    background: primary
    search: true
    left:
      - {text: Guide, href: index.ipynb}
      - {text: API, href: guide/api.ipynb}
      - {text: Methods, href: rewards/model.ipynb}
      - {text: Internals, href: study/study.ipynb}

metadata-files: [sidebar.yml]
