"""The rules for text in slow, plain code.

From version 3 they are given twice: `tokenize` works from the record's tables alone,
and `role` says what those tables should hold, from the interpreter's own Unicode.
"""

import functools
import re
import unicodedata

from sklearn_pmi._text.rules import rules_of

_ELIDED = """c d j l m n s t qu jusqu lorsqu puisqu quoiqu quelqu v un all dall dell
nell sull coll quell quest bell sant senz tutt anch com cos dov ch gl quand mezz"""
ELIDED = _ELIDED.split()
UNSPACED = [
    *[(0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x1950, 0x19DF)],
    *[(0x1A20, 0x1AAF), (0x3005, 0x3006), (0x3040, 0x312F), (0x31F0, 0x31FF)],
    *[(0x3400, 0xA4CF), (0xF900, 0xFAFF), (0xFF66, 0xFF9D), (0x20000, 0x3FFFF)],
]
# A sign for each Role, in its order, so that patterns can find the tokens.
SIGNS = "?LDNUmj_t'·.$ETF "
GREEK = "[\u0386\u0388-\u03ff\u1f00-\u1fff]"


@functools.cache
def role(character, rules):
    """Work out a character's sign. An emoji passes for any symbol."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    special = {"'": "'\u2019", "j": "\u200c\u200d", "_": "\xad\u2060"}
    figure = "N" if rules > 2 else "D"
    if rules > 1:
        special["'"] += "\u2018\uff07"
        special["_"] += "\u0640\u034f"
        special |= {"·": '"\xb7\u0387\u055a\u055b\u055c\u055e\u055f\u05f3\u05f4\u2027'}
        special |= {"m": "\uff9e\uff9f", " ": "\u200b"}
    if rules > 2:
        special["'"] += "`\xb4\u02bc\u1fef\u1ffd\u201b\u2032"
        special["."] = ",./:^\u066b\u066c\u2044\u2215\uff0e\uff0f\uff1a"
        names = {"TAG ": "t", "CANCEL TAG": "t", "EMOJI MOD": "T", "REGIONAL IND": "F"}
        for start, kind in names.items():
            if name.startswith(start):
                return kind
    for kind, members in special.items():
        if character in members:
            return kind
    if rules > 1 and (category == "Cf" or "VARIATION SELECTOR" in name):
        return "_"
    if character == "_" or (rules > 1 and category == "Pc") or category in ("Nl", "No"):
        return figure
    if category[0] == "L" and any(a <= ord(character) <= b for a, b in UNSPACED):
        return "U"
    return {"L": "L", "N": "D", "M": "m", "P": "$", "S": "$"}.get(category[0], " ")


def tokenize(text, lowercase=True, rules=4, cjk=False, symbols=False):
    text = _respell(text, rules) if rules > 3 else text
    roles = "".join(SIGNS[rules_of(rules).roles[ord(x)]] for x in text) + " "
    normalize = _table_form if rules > 2 else _unicode_form
    tokens = []
    for start, stop in _spans(text, roles, rules, cjk, symbols):
        is_word, word = roles[start] in "LDNU", ""
        for i in range(start, stop):
            if roles[i] == "'" and (is_word or rules < 3):
                word += "'"
            elif roles[i] == "t" and is_word:
                word += "\u2060"
            elif roles[i] == "j":
                word += text[i] * (i + 1 < stop and roles[i + 1] in "LDNUmE")
            elif roles[i] != "_" or rules > 2:
                word += text[i]
        tokens.append(normalize(word, lowercase, rules))
    return tokens


def _respell(text, rules):
    table, found = rules_of(rules).respeller.table, ""
    while text:
        run = next((x for x in (text[:3], text[:2]) if x in table), text[0])
        found, text = found + table.get(run, run), text[len(run) :]
    return found


def _spans(text, roles, rules, cjk, symbols):
    letters = "LDN" if cjk else "LDNU"
    vowels = rules_of(rules).vowels
    digits = "".join(
        "0" if kind == "D" else "," if x == "," else " "
        for x, kind in zip(text, roles, strict=False)
    )
    in_lists = {
        i
        for chain in re.finditer("0+(,0+){2,}", digits)
        if not re.fullmatch("0+(,000)+", chain[0])
        for i in range(*chain.span())
    }
    if rules > 3 and re.fullmatch(r"\s*[0-9,]+\s*", text, re.ASCII):
        in_lists = range(len(text))

    def stays(start, i):
        if roles[i] == "'":
            elided = text[start:i].isascii() and text[start:i].lower() in ELIDED
            return roles[i + 1] in letters and not (elided and text[i + 1] in vowels)
        if roles[i] == "·" and text[i] == '"':
            return re.fullmatch('[\u05d0-\u05ea]"[\u05d0-\u05ea]', text[i - 1 : i + 2])
        if roles[i] == "·":
            return roles[start:i].rstrip("mj_t")[-1] == "L" == roles[i + 1]
        if roles[i] == ".":
            return roles[i - 1 : i + 2] == "D.D" and i not in in_lists
        return roles[i] in letters + "mj_t"

    def end_of_symbol(start, with_repeats):
        stop, last = start + 1, text[start]
        if roles[start] == "F":
            stop, last = stop + (roles[stop] == "F"), None
        for i in range(stop, len(text)):
            if roles[start] == roles[i] == "E" and text[i - 1] == "\u200d":
                last = text[i]
            elif roles[i] not in "mj_tT" and not (with_repeats and text[i] == last):
                return i
        return len(text)

    start, previous = 0, None
    while start < len(text):
        stop, is_split = start + 1, cjk and roles[start] == "U"
        while (is_split and roles[stop] in "mj_t") or (
            roles[start] in letters and stays(start, stop)
        ):
            stop += 1
        if is_split and previous is not None:
            yield previous, stop
        is_symbol = symbols and roles[start] in "'·.$ETF"
        if is_symbol and rules > 2:
            first, stop = end_of_symbol(start, False), end_of_symbol(start, True)
            if first < stop:
                yield start, first
        if is_symbol or roles[start] in "LDNU":
            yield start, stop
        previous, start = start if is_split else None, stop


def _unicode_form(word, lowercase, rules):
    if rules == 1:
        return unicodedata.normalize("NFC", word.lower() if lowercase else word)
    word = re.sub("[A-Z]", lambda m: m[0].lower(), word) if lowercase else word
    word = unicodedata.normalize("NFKC", word)
    word = word.lower().replace("i\u0307", "i") if lowercase else word
    word = re.sub("[ \u0640]", "", unicodedata.normalize("NFKC", word))
    return word.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def _table_form(word, lowercase, rules):
    form, rest = rules_of(rules).normal_form, unicodedata.normalize("NFC", word)
    word = ""
    while rest:
        size = 2 if rest[:2] in form.pairs else 1
        word, rest = word + form.pairs.get(rest[:2], rest[0]), rest[size:]
    if lowercase:
        word = re.sub(f"(?<={GREEK})Σ(?!{GREEK})", "ς", word)
    table = form.lowered if lowercase else form.cased
    return "".join(table.get(ord(x), x) for x in word)
