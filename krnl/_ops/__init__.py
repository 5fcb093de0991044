"""Plans and launches: from views and an op to dispatches."""
