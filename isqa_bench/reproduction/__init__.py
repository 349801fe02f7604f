"""`isqa-bench reproduce`: the ISQA paper's figures and tables, built on `run` and `report`."""
