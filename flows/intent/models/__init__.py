"""Will this visit end in a purchase? Five models, their comparison, their saved form and its export to C."""
