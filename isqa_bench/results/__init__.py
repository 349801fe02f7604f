"""The results of runs as typed rows, and the one comparison of a method with its baseline."""
