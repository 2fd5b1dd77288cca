"""The audit: a run with everyday edits and a judge, then chance rates, findings and a page."""
