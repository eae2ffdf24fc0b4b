# The U-Net that "Playing for Depth" argues against, near the narrow network's size.
preset: gfd
options:
  body: unet
  widths: [16, 32, 48, 96, 128, 192]
