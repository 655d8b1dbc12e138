"""Questions asked of the discovered words."""
