"""Reading users' images and tables, and grouping a dataset's samples."""
