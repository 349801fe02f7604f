task: rate
participants: 1
limit: 1
sender: [edges, blank]
budget: 0.01
scripted: true
order: fixed
