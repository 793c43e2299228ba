"""How people spell a blank, yes and no, in lower case. The SQL, `init` and the exported C all read these."""

BLANK = ("na", "n/a", "nan", "nat", "null", "none", "\\n")
YES = ("1", "1.0", "1,0", "true", "t", "yes", "y")
NO = ("0", "0.0", "0,0", "false", "f", "no", "n")
CONSENTS = (
    *YES,
    "subscribed",
    "accepted",
    "granted",
    "opted in",
    "opted_in",
    "opt-in",
    "opt_in",
    "ja",
    "oui",
    "si",
    "sí",
)
