"""A density's constants in closed form, where one is known or can be found."""
