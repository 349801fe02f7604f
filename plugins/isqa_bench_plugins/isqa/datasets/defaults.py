"""Defaults that the suites of real photos share."""

# The models and budgets that `isqa-bench reproduce` plays.
PAPER_ON_PHOTOS = {
    "senders": ("pragmatic-coco", "prageo-coco", "geometric-coco"),
    "receiver": "mcan-dino",
    "rgb": "mcan-dino-rgb",
    "budgets": (0.01, 0.03, 0.1, 0.3),
    "limit": 200,
}
