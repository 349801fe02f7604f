"""ISQA's boards: its entries, and what its pages say of judges and feedback."""
