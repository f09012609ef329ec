"""What each kind of client asks, and is answered."""
