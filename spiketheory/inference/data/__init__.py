"""Reading and checking the data that a user gives."""
