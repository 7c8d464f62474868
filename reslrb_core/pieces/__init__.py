"""What may be shaped: a slab, a slab with an outline, or patches of any mesh.

Other parts use only `base`, `kinds`, `surface`, `window`, `constraints` and `start`.
"""
