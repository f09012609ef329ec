"""Each module here has the routes for one kind of client."""
