"""A module for each part of the desk. A page is a function from a request to a response."""
