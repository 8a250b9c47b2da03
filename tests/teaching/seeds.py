"""Model-written seeds for the bundled sample."""

FISH, MUSIC = "We caught a bass near the reeds of the lake.", "She plays bass in a jazz band."

COLLOCATES = {"bass": {"fish": {"collocates": ["trout"]}, "music": {"collocates": ["piano"]}}}
DEFINITIONS = {
    "bass": {
        "fish": {"definition": "A fish of rivers and lakes that anglers catch."},
        "music": {"definition": "A guitar that plays the low notes of a song."},
    }
}
EXAMPLES = {
    "bass": {
        "fish": {"examples": ["The angler landed a bass with his new rod."]},
        "music": {"examples": ["The drums and the bass carry the song."]},
    }
}
JAGUAR = {
    "jaguar": {
        "aliases": ["Jag", "JLR group"],
        "car": {"examples": ["He drives a red Jaguar.", "The Jaguar has a big engine."]},
        "cat": {"examples": ["A jaguar hunts in the jungle.", "The jaguar killed its prey."]},
    }
}
