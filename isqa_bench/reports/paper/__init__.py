"""What goes into a paper: tables, differences and figures from finished runs."""
