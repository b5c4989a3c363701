"""The desk: a web app for the day's work. Only `Workspace.serve` imports it."""
