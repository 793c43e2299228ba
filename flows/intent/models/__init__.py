"""The five models: how each is prepared, fitted, compared and saved."""
