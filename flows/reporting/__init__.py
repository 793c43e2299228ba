"""Tables, charts and the HTML page. Nothing here fits a model."""
