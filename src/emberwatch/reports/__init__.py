"""Printable records: a period's report, and the commissioning sheet."""
