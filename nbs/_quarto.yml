project:
  type: website
  output-dir: _docs
  resources: [fonts]

format:
  html:
    theme: cosmo
    css: styles.css
    toc: true
    code-overflow: wrap
    html-math-method: mathml # needs nothing from the network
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
  sidebar:
    style: floating
    collapse-level: 1

metadata-files: [sidebar.yml]
