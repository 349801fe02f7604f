task: receive
participants: 1
limit: 2
sender: edges
feedback: random
budget: 0.01
scripted: true
order: fixed
