task: pair
participants: 2
items: [bee, spider]
scripted: true
order: fixed
