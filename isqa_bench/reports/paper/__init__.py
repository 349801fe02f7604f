"""The files that `isqa-bench report` writes for a paper: tables, differences and figures."""
