"""Features, candidates, metric tables and the champion."""
