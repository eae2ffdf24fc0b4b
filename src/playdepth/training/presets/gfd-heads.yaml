# The narrow network with the normal and class heads that the paper's conclusion proposes.
preset: gfd
options:
  normals: true
  classes: 31
