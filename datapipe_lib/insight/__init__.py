"""Turn a pipeline into plain data: a trace, a profile, findings, the quality of a shuffle."""
