"""A model and a recording to a timeline, in batch or live; smoothing; bouts and measures.

Nothing is imported here, because only some of these modules need JAX.
"""
