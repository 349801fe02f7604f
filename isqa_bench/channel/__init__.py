"""The channel between agents, which all games share.

`messages` and `views` define what a sender returns and sees. A referee gives each message to
`transmission.transmit`, which checks it, fits it to the budget, counts its cost and adds any noise.
`screen.Screen` then holds what the receiver sees. A message that breaks a rule raises a `Foul`.

Each kind of message has a module: `ink`, `strokes`, `flatten` (SVG), `image_files` and `boxes`.
`transcript` holds their stored forms and encodings, and needs no torch. `rules` has the rules that
games share, and the other modules are helpers for drawing and for batches.
"""
