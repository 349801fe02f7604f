"""ISQA's study tasks: answering as the receiver, and rating sketches."""
