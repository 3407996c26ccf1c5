"""Labels from columns, paths and tracks, as classes over time."""
