"""Tables, plots, pictures and pages of results. Nothing here imports torch or an agent."""
