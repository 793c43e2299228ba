"""Tables, charts and the HTML page. Nothing here fits a model."""

DEMO_NOTICE = "DEMO: this is generated data. Its figures say nothing about any real shop."
