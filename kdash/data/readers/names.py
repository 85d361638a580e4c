"""What a column's name says about it. The patterns match the whole of `words_of(name)`."""

import re
from collections.abc import Hashable, Iterable

_HUMP, _WORD = re.compile(r"(?<=[a-z])(?=[A-Z])"), re.compile(r"[^\W_]+")


def words_of(name: Hashable) -> str:
    """In lower case, with single spaces between."""
    return " ".join(_WORD.findall(_HUMP.sub(" ", str(name)))).lower()


def _having(words: str) -> re.Pattern[str]:
    return re.compile(rf"(.* )?({words})\d*( .*)?")


# Words that merely end like "storeid".
_NO_ID = (
    r"\w*(acid|lipid|humid|solid|liquid|fluid|rapid|valid|paid|grid|hybrid|covid|[lnrs]oid|caid"
    r"|morbid|turbid|rigid|pyramid|aphid|oxid|cerid|chlorid|sulfid)|(max|min|high|low|last|best)bid"
    r"|\w?id|arid|amid|raid|skid|void|squid|madrid"
)
_THING = (
    "account|acct|card|case|client|cust|customer|emp|employee|invoice|item|member|order|part"
    "|patient|policy|product|record|roll|row|sample|serial|store|subject|ticket|user"
)
ID = re.compile(
    rf"(.* )?(id|uuid|guid|(?!({_NO_ID})\b)\w+id)( ?\d+)?|id( .*)?|({_THING})(no|nr|num|number|key)"
    r"|customer|user|patient|sample|subject|order|row|record|unnamed \d+|level 0|index|idx"
    r"|rownames?|serial|case|obs|respondent|participant|seqn|mrn"
)
SAVED_INDEX = re.compile(r"unnamed \d+|level 0")
NUMBERING = re.compile(r"(.* )?(no|nr|num|number|key)|")
CODE = re.compile(
    r"(.* )?(zip|plz|fips|phone|telephone|sku|ssn|isbn|ean|upc|naics|icd ?\d*|version"
    rf"|(zip|post|postal|bar|area|{_THING})?code)|(diag|diagnosis|dx) ?\d*"
)
PHONE = _having(r"\w*phone|mobile?|cell|tel|telefon\w*|fax|handy|msisdn|whats ?app|contact")
ANONYMOUS = re.compile(r"(column|col|var|v|x|unnamed)? ?\d*")
YEAR = _having("year|yr|jahr|année|año")
CALENDAR = re.compile(r"month|day|week|weekday|quarter")
DATE = _having(
    r"date|datetime|timestamp|created|updated|dob|birthday|datum|fecha|\w{3,}(?<!up)date"
)
# Words for a moment that also name other things, so the values must look like dates too.
MOMENT = _having(
    "time|day|when|born|birth|joined|hired|since|start|end|opened|closed|modified|signup|due"
    "|last|first|visit|period|month|at|on|ts|dt"
)
CLOCK = _having(
    "clock|start|started|end|ended|begin|arrival|arrive|departure|depart|opens?|opening|closes?"
    "|closing|at|of day|timestamp|hour|sunrise|sunset|bedtime|wake|check ?in|check ?out|uhrzeit"
)
DURATION = _having(
    "duration|elapsed|length|pace|lap|split|finish|swim|bike|run|runtime|wait|spent|taken|total"
    r"|net|chip|gun|marathon|\d+ ?(k|km|m)|dauer"
)
AMOUNT = _having(
    "salary|income|wage|pay|earnings|price|cost|revenue|sales|spend|amount|balance|value|total"
    "|count|population|mileage|miles|km|distance|weight|area|volume|budget|usd|eur|gbp|gdp|cap"
)
CLASS = re.compile(r"(true |known )?(class|label)|target|(ground )?truth")
CLUSTER = re.compile(r"cluster( \d+)?")
GENE = re.compile(
    r"(ensembl |entrez |hgnc )?(gene|probe|probe ?set|transcript|protein)s? ?(id|name|symbol)?"
    r"|(hgnc |hugo )?symbol|id ref|ensembl( id)?"
)
TIME = _having("time|timestamp|t|date|datetime|day|week|month|year|hour|minute|step|period|visit")
DRAWING = re.compile(r"(x )?(?P<method>umap|t ?sne|phate) ?([012]|x|y)")

_QUALTRICS_ONLY = (
    "response id|duration in seconds|recorded date|distribution channel|user language"
    "|recipient (last name|first name|email)"
)
_QUALTRICS = re.compile(
    rf"{_QUALTRICS_ONLY}|(start|end) date|status|ip ?address|progress|finished"
    r"|external (data )?reference|location (latitude|longitude|accuracy)|response set"
    r"|q (recaptcha|relevant|total duration|ballot).*"
    r"|.* ((first|last) click|page submit|click count)"
)


def survey_metadata(names: Iterable[Hashable]) -> list[Hashable]:
    """The columns that Qualtrics adds to the answers; none, unless the table is its export."""
    found = {name: words for name in names if _QUALTRICS.fullmatch(words := words_of(name))}
    telling = sum(re.fullmatch(_QUALTRICS_ONLY, words) is not None for words in found.values())
    return list(found) if telling and telling + len(found) > 3 else []


def is_drawing(name: Hashable) -> bool:
    """Of a whole embedding, such as X_umap; DRAWING matches one of its axes."""
    return bool(DRAWING.fullmatch(f"{words_of(name)} 1"))
