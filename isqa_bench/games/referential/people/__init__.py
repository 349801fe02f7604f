"""The picker's seat for people."""
