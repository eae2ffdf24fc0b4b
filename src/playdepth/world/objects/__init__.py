"""Things to put in a scene. Each is a function of a place and a random generator."""
