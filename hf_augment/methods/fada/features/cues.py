"""The English words and phrases that betray an AMR flag. ``Matcher`` describes the notation.

A word that is named here loses its shape: "only" is no ``<adverb>``, and "never" no ``<negation>``.
"""

from __future__ import annotations


def _any(words: str) -> str:
    return "|".join(words.split())


_OPENS = ".|?"
_BREAK = ".|?|,"
_ARTICLE = "a|an|the"
_OWNER = "my|your|his|its|our|their"
_DETERMINER = f"{_ARTICLE}|{_OWNER}|her|this|that|these|those"
_SUBJECT = "i|you|he|she|it|we|they"
_OBJECT = "me|him|her|us|them"
_WH = "what|whats|who|whom|whose|which|where|when|why|how"
_BE = "is|are|was|were|am"
_NEGATIVE_AUXILIARY = _any("isn't aren't wasn't weren't doesn't didn't can't won't wouldn't shouldn't hasn't")
_AUXILIARY = f"{_BE}|{_NEGATIVE_AUXILIARY}|does|did|has|can|could|will|would|should|shall"
_NEGATIVE = f"<negation>|{_NEGATIVE_AUXILIARY}|not|n't|no|never|neither|nor|without|don't|dont|haven't|unless"
_NEGATIVE_ADJECTIVE = _any(
    "impossible illegal illogical irrelevant incorrect incomplete incoherent inconsistent inaccurate "
    "inadequate ineffective incapable incompetent invalid invisible implausible improbable dishonest"
)

_COUNT = "<number>|two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|hundred|million|billion"
_AMOUNT = f"{_COUNT}|one|few|several|many"
_ORDINAL = _any("<ordinal> first third fourth fifth sixth seventh eighth ninth tenth")
_PERIOD = "minute|hour|day|week|month|year|decade|century"
_PERIODS = "seconds|minutes|mins|hours|days|weeks|months|years|decades|centuries"
_MEASURE = _any(
    "dollar dollars euro euros pound pounds cents yen mile miles km kilometers kilometres meter meters metre "
    "metres foot feet inch inches kg kilograms grams tons tonnes liters litres gallons acres mph gb mb"
)
_WEEKDAY = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_MONTH = "january|february|april|june|july|august|september|october|november|december"
_SEASON = "morning|afternoon|evening|night|weekend|spring|summer|autumn|winter|season"
_REGULARLY = "hourly|daily|weekly|monthly|yearly|annually"

_AT = "in|at|on|near|inside|outside|under|behind|across|around"
_PLACE = _any(
    "world country city town village street road area region state house home room kitchen office school "
    "university hospital hotel restaurant shop store market bank park garden beach sea ocean river lake "
    "island mountain forest field sky space airport station building church theater theatre cinema floor "
    "table wall car bed north south east west"
)
# Verbs that seldom open a sentence as anything but a command.
_COMMAND = _any(
    "add allow ask avoid be beware bring buy call cancel check choose click come consider contact describe "
    "define enjoy enter explain find follow forget get give go grab help imagine keep leave let lets listen "
    "look make meet mix open pay pick play pour put read remember remind remove reply run save see send set "
    "show sit skip start stay stop take tell think try turn use visit wait watch write"
)
_VERB = f"{_COMMAND}|" + _any(
    "build boost create cut develop ensure fight finance fund improve increase prevent promote protect "
    "provide raise reduce support win"
)
# After these, "to" opens an argument and not a purpose.
_TAKES_TO = f"{_BE}|{_OBJECT}|{_WH}|" + _any(
    "want wants wanted need needs needed have has had try tries tried trying going able seem seems seemed "
    "like likes plan plans planned hope hopes fail fails failed manage manages managed agree agrees agreed "
    "decide decided begin begins began start starts started continue continues expect expects expected "
    "likely hard easy difficult enough way used supposed ought got not you it set time refuses refused how "
    "something nothing anything fun chance"
)
_INTENSIFIER = _any(
    "very extremely quite somewhat slightly fairly totally utterly completely entirely absolutely highly "
    "deeply incredibly thoroughly terribly awfully mildly hugely immensely barely hardly partly largely"
)
_NO_COMPLEMENT = f"{_BREAK}|{_DETERMINER}|{_SUBJECT}|{_AUXILIARY}|far|many|much|than|to|as|do|if"
_INTERJECTION = _any(
    "wow oh ooh ah aah aw aww ugh argh yay yippee hooray hurray alas oops whoops ouch whoa gosh geez yuck "
    "yikes phew omg damn hmm meh"
)
_ASKING = "ask|asks|asked|asking|wonder|wonders|wondered|wondering|know|see|check|sure|unsure"

_YES_OR_NO = (
    f"{_OPENS} {_AUXILIARY} {_SUBJECT}|there|this|that|my|your|the|<name>|anyone|anybody",
    f"{_OPENS} do|don't|have|haven't|may i|you|we|they",
    f"{_AUXILIARY}|ca|wo n't {_SUBJECT}|there",
)
_IMPERATIVE = (
    f"{_OPENS} {_COMMAND} !of|{_AUXILIARY}|,",
    f"{_OPENS} don't|dont|never|just|always|now {_COMMAND}|waste|miss|bother|worry",
    f"{_OPENS} do not|n't",
    f"{_BREAK}|you please|kindly",
    "please|pls|plz .|?",
)
_EXCLAMATION = (f"{_BREAK} {_INTERJECTION}",)
_PERIODIC = (_REGULARLY, f"every|each|per {_PERIOD}")
_QUANTITY = (
    "<money>",
    f"{_COUNT}|one {_PERIOD}|{_PERIODS}|{_MEASURE}",
    f"{_AMOUNT}|a|an {_PERIOD}|{_PERIODS}|{_MEASURE}",
)

PATTERNS: dict[str, tuple[str, ...]] = {
    "age": (f"{_PERIOD}|{_PERIODS}|how old", f"age|aged of|{_COUNT}"),
    "concession": ("although|though|despite|albeit|nevertheless|nonetheless", "even if", "spite of"),
    "condition": (
        f"!{_ASKING}|as|even if",
        "unless|otherwise",
        "provided|providing|assuming that",
        "as|so long as",
    ),
    "degree": (_INTENSIFIER, f"so|really|rather|pretty !{_NO_COMPLEMENT}", "a bit|tad"),
    "duration": (
        f"for {_AMOUNT}|a|an {_PERIOD}|{_PERIODS}|while",
        f"for {_PERIODS}|ages|long",
        f"all {_PERIOD}|{_SEASON}",
        "forever|briefly|temporarily|permanently",
        "how long",
    ),
    "example": ("such as", "for example|instance", "e.g|eg"),
    "frequency": (
        "often|sometimes|usually|rarely|seldom|occasionally|frequently|repeatedly|regularly|constantly",
        f"once|twice|times a|per {_PERIOD}",
        f"{_AMOUNT} times",
        *_PERIODIC,
    ),
    "location": (
        f"in|near|across|outside|throughout <name>|{_PLACE}",
        f"{_AT} {_DETERMINER} {_PLACE}",
        f"in|near|at {_ARTICLE} <name>",
        f"{_OPENS} where",
        "here|everywhere|somewhere|anywhere|elsewhere|abroad|overseas|nearby|upstairs|outdoors",
    ),
    "manner": ("<adverb>|badly|somehow", f"how {_AUXILIARY}|do|to|{_SUBJECT}"),
    "name": ("<name>",),
    "ord": (_ORDINAL, f"the|{_OWNER}|her|s second"),
    "polarity": _YES_OR_NO,
    "poss": (f"{_OWNER}|whose", f"!{_SUBJECT}|{_WH}|that|there|here|let s"),
    "purpose": ("in order to", "so that", "so as to", f"!{_TAKES_TO} to {_VERB}"),
    "quant": (
        "many|several|few|some|lots|plenty|numerous|countless|dozens|hundreds|thousands|millions",
        "a lot|little|couple of",
        f"about|around|nearly|almost|over|than|least|roughly|approximately {_COUNT}|<money>",
        "how|too|so much",
    ),
    "time": (
        f"{_WEEKDAY}|{_MONTH}|<clock>|today|tomorrow|yesterday|tonight|now|ago|soon|recently|currently",
        "when|whenever|before|after|during|until|already|always|never|ever|later|earlier|eventually|finally",
        "then|immediately|formerly|previously|meanwhile|lately",
        f"last|next|this {_PERIOD}|{_SEASON}",
        "in|since|by|from <year>|march|may",
        f"in|at the {_SEASON}|past|future|end|moment",
    ),
    "topic": (
        f"about|regarding|concerning !{_AMOUNT}|<money>|to|as|half|{_BREAK}",
        "report|book|article|study|research|debate|talks|lecture|essay|information|meditation on",
    ),
    "unit": (*_QUANTITY, *_PERIODIC),
    "negation": (f"{_NEGATIVE}|{_NEGATIVE_ADJECTIVE}",),
    "imperative": _IMPERATIVE,
    "exclamation": _EXCLAMATION,
    "number": (f"{_COUNT}|<year>|<money>|twice", _ORDINAL, f"a|an|one {_PERIOD}|{_MEASURE}", *_PERIODIC),
    "mode": (*_IMPERATIVE, *_EXCLAMATION),
    "conjunctions": ("and|or|but|nor|however|whereas", "as well as"),
    "question": (
        "?",
        f"{_OPENS} {_WH} {_AUXILIARY}|do|s|many|much|long|often",
        *_YES_OR_NO,
    ),
    "interrogative clause": ("whether", f"{_ASKING} if"),
    "coreferences": (f"{_SUBJECT}|{_OBJECT}|my|your|our|mine|yours|im|ive|myself|yourself", *_IMPERATIVE),
    "polite": (f"{_BREAK}|you please|kindly", "please|pls|plz .|?"),
}

# The gazetteer has only people, countries and cities.
MORE_NAMES = _any(
    "america american europe european asia asian africa african britain british england english french "
    "german italian spanish russian chinese japanese indian california texas hollywood u.s uk usa"
).split("|")

# These end in "-ly" or open with "un-", but are no manner and no negation.
SHAPELESS = _any(
    "actually apparently basically certainly clearly definitely especially essentially exactly generally "
    "hopefully increasingly literally mainly merely mostly obviously particularly possibly probably "
    "relatively seemingly simply ultimately truly family friendly lovely lonely lively deadly costly elderly "
    "supply assembly monopoly comply unfold unfolds unfolding unveil unveils unveiled unlock unleash"
).split("|")
