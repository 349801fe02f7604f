"""The channel between agents, which all games share.

`messages` and `views` define what a sender returns and sees. Each medium has one module (`ink`,
`strokes`, `boxes`), whose `send_*` function checks a message, quantises it and counts its cost. A
message that breaks a rule raises a `fouls.Foul`. `transcript` holds the stored form of each medium,
and needs no torch. The other modules are helpers for drawing and for batches.
"""
