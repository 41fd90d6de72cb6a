"""Models of binary tables that have too many patterns to hold, fitted by Monte Carlo."""
