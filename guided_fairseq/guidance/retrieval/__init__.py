"""The search back ends behind retrieved guidance: embedded BM25, or a server."""
