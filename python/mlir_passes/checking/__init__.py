"""Is this pipeline right?"""
