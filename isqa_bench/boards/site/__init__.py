"""A board as web pages, which load nothing and show their ranking without JavaScript."""
