"""A quantity of the theory beside what random matrices show."""
