"""Human studies: people take seats in a game through a web page, and are scored like agents.

A study flows one way: study file -> design -> serving -> ledger -> results.

1. `study_file` reads the options of `isqa-bench play`.
2. `design` plans the agents and the `items`, and fixes them in the study's folder (`study`).
3. `server` takes the pages' requests, behind its `guards`. `host` seats a `crowd`, asks for
   consent and attention checks (`gates`), and passes each move to a `task`.
   A game defines its tasks, usually as a `seat_task`, in which people play with live `agents`.
4. `ledger` stores every move and answer before the page gets a reply, and `roster` what is known
   of each person. They share one `database`.
5. `runs` turns the answers that count (`exclusions`) into ordinary runs, `scoring` measures them,
   and `results` tabulates them. Other commands reach those runs through `current`.
"""
