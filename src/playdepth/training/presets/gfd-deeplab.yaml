# The segmentation network that "Playing for Depth" argues against, near the narrow network's size.
preset: gfd
options:
  body: deeplab
  widths: [64, 24, 48, 96]
