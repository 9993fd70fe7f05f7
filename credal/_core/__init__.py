"""What every layer shares: labels, validation, tolerances, errors, results and threads."""
