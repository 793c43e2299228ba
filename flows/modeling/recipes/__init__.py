"""How each recipe turns rows of the feature table into log-odds."""
