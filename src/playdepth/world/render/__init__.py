"""A ray tracer for scenes made of transformed unit shapes."""
