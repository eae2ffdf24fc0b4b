"""Stereo matching on rectified pairs: cost, aggregation, selection and refinement."""
