"""The spectrum of a table too wide to solve whole: its groups, its pairs and its triplets."""
