"""`isqa-bench new-plugin`, which writes a working plugin package from templates."""
