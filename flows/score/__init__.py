"""The champion's scores, and the campaign list."""
