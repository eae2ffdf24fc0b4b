"""People with real faces and hands: MakeHuman's bodies, posed, dressed and given hair."""
