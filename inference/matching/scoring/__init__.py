"""The log-odds of a pair: two ways to a first guess, and the correction that answers teach."""
