"""The torch modules and losses that training uses. Inference never imports them."""
