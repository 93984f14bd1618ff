"""Documents as the user sees them."""
