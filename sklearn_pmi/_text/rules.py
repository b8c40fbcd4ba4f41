"""The rules for text: what each character does in a token, and how a token is spelt.

A word starts at a letter or digit, and runs on through those and through marks. The
rules have versions, because a stored model must go on finding the terms that it was
fitted with. Version 2 takes in compatibility forms, invisible characters, the marks
that Unicode's word rules (UAX 29) keep between letters, and elided words.
"""

import re
import unicodedata
from enum import IntEnum

RULES = 2


class Role(IntEnum):
    LETTER = 1
    DIGIT = 2
    UNSPACED = 3  # a letter of a script that puts no spaces between words
    MARK = 4  # continues a word, and starts none
    JOINER = 5  # stays before a letter, digit or mark; is otherwise invisible
    INVISIBLE = 6  # is skipped
    APOSTROPHE = 7  # stays before a letter or digit, unless it ends an elided word
    INNER = 8  # stays between two letters
    SYMBOL = 9  # a token of its own where symbols count, as the last two are
    OTHER = 10


# French, Italian and Catalan words that lose their vowel before another one, or an h.
_ELIDED = """c d j l m n s t qu jusqu lorsqu puisqu quoiqu quelqu v un all dall dell
nell sull coll quell quest bell sant senz tutt anch com cos dov ch gl quand mezz"""
ELIDED = _ELIDED.split()

# Thai and Lao; Burmese; Khmer; Tai; then Chinese and Japanese, with Bopomofo and Yi.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u1950-\u19df\u1a20-\u1aaf\u3005\u3006"
    "\u3040-\u312f\u31f0-\u31ff\u3400-\u9fff\ua000-\ua4cf\uf900-\ufaff\uff66-\uff9d"
    "\U00020000-\U0003ffff]"
)
# The tatweel, which only stretches a word, and the marks that only pick a glyph.
_UNSEEN = re.compile(
    "[\u0640\u034f\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
# The double quote is among them only between Hebrew letters.
_INNER = '"\xb7\u0387\u055a\u055b\u055c\u055e\u055f\u05f3\u05f4\u2027'
_RESPELT = {
    "\u2019": "'",
    "\u0640": "",
    "\u0e4d\u0e32": "\u0e33",  # NFKC takes apart this Thai vowel, and its Lao twin
    "\u0ecd\u0eb2": "\u0eb3",
}
_ODD = re.compile("|".join(["\u0307", *_RESPELT]))


def role_of(character: str, rules: int) -> Role:
    category = unicodedata.category(character)
    if character in "'\u2019":
        return Role.APOSTROPHE
    if character in "\u200c\u200d":
        return Role.JOINER
    if character in "\xad\u2060":  # the soft hyphen and the word joiner
        return Role.INVISIBLE
    if rules > 1:
        if character in "\u2018\uff07":
            return Role.APOSTROPHE
        if (category == "Cf" and character != "\u200b") or _UNSEEN.match(character):
            return Role.INVISIBLE
        if character in _INNER:
            return Role.INNER
        if character in "\uff9e\uff9f":  # the half-width forms of two marks
            return Role.MARK
    if category[0] == "N" or character == "_" or (category == "Pc" and rules > 1):
        return Role.DIGIT
    if category[0] == "L":
        return Role.UNSPACED if UNSPACED.match(character) else Role.LETTER
    kinds = {"M": Role.MARK, "P": Role.SYMBOL, "S": Role.SYMBOL}
    return kinds.get(category[0], Role.OTHER)


def lower(text: str, rules: int) -> str:
    """Put text in lower case. Python alone gives the Turkish İ an extra dot."""
    return text.lower().replace("i\u0307", "i") if rules > 1 else text.lower()


def fold(word: str, lowercase: bool, rules: int) -> str:
    """Spell a word as a token is spelt."""
    if rules == 1 or word.isascii():
        word = word.lower() if lowercase else word
        return unicodedata.normalize("NFC", word).replace("\u2019", "'")
    lowered = word.lower() if lowercase else word
    if unicodedata.is_normalized("NFKC", word + lowered) and not _ODD.search(lowered):
        return lowered  # as nearly every word is
    spaced = " " in word
    word = unicodedata.normalize("NFKC", word)
    word = lower(word, rules) if lowercase else word
    word = unicodedata.normalize("NFKC", word)
    for old, new in _RESPELT.items():
        word = word.replace(old, new)
    return word if spaced else word.replace(" ", "")  # some ligatures spell phrases
