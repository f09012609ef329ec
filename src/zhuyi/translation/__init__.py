"""A text's way through: plan, search, check, repair, restore."""
