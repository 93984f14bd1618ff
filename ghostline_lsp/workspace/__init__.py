"""Documents as the user sees them, and the one way to change them."""
