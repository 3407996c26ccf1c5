"""Features, layers, the four families, their training and the model file.

Nothing is imported here, because only some of these modules need JAX.
"""
