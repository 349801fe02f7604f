"""The project's own boards. They are not in the wheel, so it knows them by their data's digests."""

PUBLISHED = {
    "coco-objects-v1": "b3c7723f36925c6bd50489873ba593ce43620dffcd6f1db0c6402b8fa59505cc",
    "details-v1": "80d0d88fd5ac48b5b698dd8ec059ccbe608efcd37285a54ee7a4b165fb05d5fb",
    "group-v1": "b2ca45dd40e44f31c530c81d0ee2e24e9eb8eaa8d6637079c64973d067fde4c4",
    "pictionary-v1": "474d571a7cd12b4093bdd07e86f7173b37a1900113954bdecfb8a369ebaed76e",
    "pictionary-v2": "ce599419e425ff079431d64e725e1ff150a73d555af025c8bd9b420b3e197445",
    "referential-v1": "31e65858a8b9dd3c1a136629d9bb927c9c3efaa07036fb5c98b8d4daf1888480",
    "referential-v2": "d9556a50bfa4c4c37ee7ce058c3f8eb1a9beb90a4afd4569d9dcf2da712306dd",
    "scenes-v1": "3e68176ad327753bacf604a1bffac828dac3447d66ac63a417596a0fadd1999b",
    "scenes-v2": "3e68176ad327753bacf604a1bffac828dac3447d66ac63a417596a0fadd1999b",
    "vqa-subset-v1": "49d54223afd5b65ba2549fc21587bb4e31027e345e8fcca6a43b12419ed1673d",
}
