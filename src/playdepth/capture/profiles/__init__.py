"""The games that play by themselves. Each name is a module here with a `PROFILE`."""

GAMES = ("minetest", "openarena", "redeclipse", "supertuxkart")
