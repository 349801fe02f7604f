"""The classes of the generated pictures, and their clip art (OpenMoji, CC BY-SA 4.0)."""

from pathlib import Path

SHEET = Path(__file__).with_name("clip_art.png")  # one row of tiles for each group
TILE = 112  # a tile's side, in pixels

# Each group's classes, with their emoji's code points. The last three are for the split `unseen`.
_GROUPS = {
    "mammal": "elephant 1F418, horse 1F40E, cat 1F408, pig 1F416, rabbit 1F407, camel 1F42B, "
    "giraffe 1F992, monkey 1F412, hedgehog 1F994, dog 1F415, cow 1F404, kangaroo 1F998",
    "bird": "duck 1F986, owl 1F989, penguin 1F427, rooster 1F413, eagle 1F985, flamingo 1F9A9, "
    "peacock 1F99A, dove 1F54A, turkey 1F983, swan 1F9A2, parrot 1F99C, dodo 1F9A4",
    "sea animal": "fish 1F41F, whale 1F433, octopus 1F419, crab 1F980, shark 1F988, seal 1F9AD, "
    "shrimp 1F990, jellyfish 1FABC, blowfish 1F421, dolphin 1F42C, lobster 1F99E, squid 1F991",
    "small animal": "butterfly 1F98B, snail 1F40C, bee 1F41D, spider 1F577, snake 1F40D, "
    "turtle 1F422, ladybird 1F41E, worm 1FAB1, cricket 1F997, ant 1F41C, lizard 1F98E, "
    "scorpion 1F982",
    "fruit": "apple 1F34E, banana 1F34C, grapes 1F347, cherries 1F352, pineapple 1F34D, "
    "watermelon 1F349, lemon 1F34B, peach 1F351, coconut 1F965, pear 1F350, strawberry 1F353, "
    "avocado 1F951",
    "dish": "pizza 1F355, hamburger 1F354, croissant 1F950, doughnut 1F369, cheese 1F9C0, "
    "taco 1F32E, cake 1F382, lollipop 1F36D, bread 1F35E, pretzel 1F968, ice cream 1F366, "
    "cupcake 1F9C1",
    "plant": "cactus 1F335, tulip 1F337, pine 1F332, palm 1F334, mushroom 1F344, clover 1F340, "
    "seedling 1F331, carrot 1F955, corn 1F33D, sunflower 1F33B, maple leaf 1F341, broccoli 1F966",
    "vehicle": "car 1F697, bicycle 1F6B2, sailboat 26F5, aeroplane 2708, rocket 1F680, "
    "tractor 1F69C, locomotive 1F682, scooter 1F6F5, ship 1F6A2, helicopter 1F681, lorry 1F69A, "
    "canoe 1F6F6",
    "clothing": "shirt 1F455, dress 1F457, jeans 1F456, crown 1F451, glasses 1F453, boot 1F462, "
    "handbag 1F45C, top hat 1F3A9, gloves 1F9E4, socks 1F9E6, cap 1F9E2, coat 1F9E5",
    "tool": "hammer 1F528, scissors 2702, key 1F511, wrench 1F527, magnet 1F9F2, ladder 1FA9C, "
    "saw 1FA9A, microscope 1F52C, anchor 2693, axe 1FA93, broom 1F9F9, telescope 1F52D",
    "instrument": "guitar 1F3B8, trumpet 1F3BA, drum 1F941, piano 1F3B9, bell 1F514, "
    "microphone 1F3A4, banjo 1FA95, maracas 1FA87, radio 1F4FB, violin 1F3BB, saxophone 1F3B7, "
    "headphones 1F3A7",
    "household": "chair 1FA91, bed 1F6CF, clock 23F0, cup 2615, umbrella 2602, candle 1F56F, "
    "bathtub 1F6C1, light bulb 1F4A1, door 1F6AA, teapot 1FAD6, toilet 1F6BD, hourglass 231B",
}
_UNSEEN = 3

GROUPS = {
    group: dict(member.rsplit(" ", 1) for member in members.split(", "))
    for group, members in _GROUPS.items()
}
GROUP_OF = {name: group for group, members in GROUPS.items() for name in members}
UNSEEN = tuple(name for members in GROUPS.values() for name in list(members)[-_UNSEEN:])
SEEN = tuple(name for name in GROUP_OF if name not in UNSEEN)
