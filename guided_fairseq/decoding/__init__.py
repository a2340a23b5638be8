"""The search for a summary: beams, batches, n-gram blocking, keyword bonuses and sampling."""
