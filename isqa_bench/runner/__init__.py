"""From a command's spec to scored runs."""
