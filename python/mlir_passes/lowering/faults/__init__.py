"""What a host's passes get wrong, and our way round each.

Every pattern here has a program of the same name in `programs.mlir`, which names the hosts that
need it. A test runs that program without the pattern, and so tells when one can go.
"""
