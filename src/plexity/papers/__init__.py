"""Each paper's figures, tables and claims, recomputed."""
