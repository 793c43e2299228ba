"""Words that several outputs must say alike."""

DEMO_NOTICE = "DEMO: this is generated data. Its figures say nothing about any real shop."
