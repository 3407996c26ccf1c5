"""Files to channels in SI units: where they are, what their columns mean, and the pass over their rows."""
