"""Write sklearn_pmi/_text/unicode_tables.py, which the rules for text are built from.

Run it on Python 3.11, whose own tables are those of Unicode 14, after installing
unicodedata2 and regex in their releases for Unicode 18. Stored models rest on these
tables, so a later Unicode gets new ones beside them, for a new version of the rules.
"""

import textwrap
import unicodedata as unicode_14
from itertools import groupby, pairwise
from pathlib import Path

import regex
import unicodedata2 as unicode_18

from sklearn_pmi._text.code_points import base_letter, compatible_form

TARGET = Path(__file__).parents[1] / "sklearn_pmi" / "_text" / "unicode_tables.py"
HEADER = '''"""Facts from the Unicode Character Database. Do not edit.

scripts/make_unicode_tables.py writes this file, and code_points.py reads it.
"""
'''
CHARACTERS = list(map(chr, range(0x110000)))

# What Unicode 14 added that normalisation acts on. Python 3.10 does not know these.
MARKS_OF_14 = regex.compile(
    "[\u0898-\u089f\u08ca-\u08d2\u0c3c\u1715\u1ac1-\u1ace\u1dfa"
    "\U00010f82-\U00010f85\U00011070\U0001e2ae]"
)
# And the letters that it added with a compatibility form or a lower case.
LETTERS_OF_14 = regex.compile(
    "[\u2c2f\u2c5f\ua7c0\ua7c1\ua7d0-\ua7d9\ua7f2-\ua7f4"
    "\U00010570-\U000105bc\U00010780-\U000107ba]"
)
# The accents of Latin, Greek and Cyrillic, and the points of Hebrew and Arabic.
ACCENT = regex.compile(
    r"[\p{Mn}&&[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff]]",
    regex.V1,
)
# What people type for the letters that Unicode does not take apart.
TYPED = dict(zip("øłđðħŧıςØŁĐÐĦŦ", "olddhtiσOLDDHT", strict=True))
TYPED |= {"ß": "ss", "æ": "ae", "œ": "oe", "ẞ": "SS", "Æ": "AE", "Œ": "OE"}


def classes(unicode, emoji=()):
    """Name the class of each code point, by one letter."""

    def class_of(character):
        category = unicode.category(character)
        if character in emoji and category[0] in "PSC":
            return "E"
        narrow = {"Nd": "D", "Pc": "C", "Cf": "F"}
        wide = {"L": "L", "N": "N", "M": "M", "P": "S", "S": "S"}
        return narrow.get(category) or wide.get(category[0], "O")

    return "".join(map(class_of, CHARACTERS))


def differences(older, newer):
    """Put = for each run of older classes that is as it was. An emoji was a symbol."""
    newer = newer.replace("E", "S")
    return regex.sub(
        r"(.)\1*",
        lambda run: (
            "=" * len(run[0]) if newer.startswith(run[0], run.start()) else run[0]
        ),
        older,
    )


def compatible():
    """Give each character's form NFKC, but for those that it would spoil."""
    for character in CHARACTERS:
        plain = unicode_18.normalize("NFKC", character)
        is_symbol = unicode_18.category(character)[0] in "PS"
        name = unicode_18.name(character, "")
        if not (
            character in "\u0e33\u0eb3"  # a Thai and a Lao vowel, which it takes apart
            or (is_symbol and plain.startswith(" "))  # an accent that stands alone
            or "HANGUL LETTER" in name  # it makes these the parts of a syllable
            or ("CIRCLED" in name and plain.isdigit())  # two would read as one number
        ):
            yield character, plain.replace(" ", "") or plain


def lower():
    """Give each capital's small letter. The Turkish İ becomes a plain i."""
    small = "".join(x for x in CHARACTERS if unicode_18.category(x) == "Ll")
    for character in CHARACTERS:
        if unicode_14.category(character) != "Cn":
            yield character, character.lower()[0]
        elif unicode_18.category(character) == "Lu":
            found = regex.search(character, small, regex.IGNORECASE | regex.V0)
            yield character, found[0] if found else character


def unaccented():
    for character in CHARACTERS:
        parts = unicode_18.normalize("NFD", character)
        is_symbol = unicode_18.category(character)[0] in "PS"
        bare = ACCENT.sub("", parts) if ACCENT.search(parts) else character
        yield character, character if is_symbol else TYPED.get(bare, bare)


def newer():
    """List what normalisation acts on in Unicode 18, and not in every Python."""
    found = set()
    for character in CHARACTERS:
        parts = unicode_18.normalize("NFD", character)
        if parts != character or unicode_18.combining(character):
            found.update(character, parts)
    return set(filter(is_new, found))


def is_new(character):
    """Tell if Python 3.10 may not know a character."""
    is_of_14 = MARKS_OF_14.match(character) or LETTERS_OF_14.match(character)
    return is_of_14 or unicode_14.category(character) == "Cn"


def combining():
    """List what normalisation may move, once it is taken apart."""
    starts = {x: unicode_18.normalize("NFD", x)[0] for x in CHARACTERS}
    return {x for x, start in starts.items() if unicode_18.combining(start)}


def as_runs(classes):
    return [f"{name}{len(list(run)):x}" for name, run in groupby(classes)]


def as_ranges(characters):
    codes = enumerate(sorted(map(ord, characters)))
    runs = [list(run) for _, run in groupby(codes, lambda x: x[1] - x[0])]
    ends = [sorted({run[0][1], run[-1][1]}) for run in runs]
    return ["-".join(f"{code:x}" for code in pair) for pair in ends]


def as_map(items, rule=str):
    """Write ranges for the characters that follow a rule, and old:new for the rest."""
    changed = {old: new for old, new in items if old != new}
    ruled = {x for x in changed if rule(x) == changed[x] and not is_new(x)}

    def stays(x):
        """Tell if no Python's rule changes it. What has no case may yet get one."""
        is_settled = rule is not str.lower or unicode_14.category(x) == "Ll"
        return is_settled and rule(x) == x and x not in changed and not is_new(x)

    # A range runs on over a short gap, as capitals alternate with small letters.
    gaps = [CHARACTERS[a + 1 : b] for a, b in pairwise(sorted(map(ord, ruled)))]
    between = [gap for gap in gaps if len(gap) < 64 and all(map(stays, gap))]
    entries = as_ranges(ruled.union(*between))
    rest = [(old, new) for old, new in changed.items() if old not in ruled]
    for _, run in groupby(rest, lambda entry: step(*entry)):
        table = dict(run)
        for span in as_ranges(table):
            new = table[chr(int(span.partition("-")[0], 16))]
            entries.append(f"{span}:{','.join(f'{ord(x):x}' for x in new)}")
    return entries


def step(old, new):
    """Give what the characters of one range share."""
    return [ord(x) - ord(old) for x in new]


def main():
    assert unicode_14.unidata_version == "14.0.0"
    assert unicode_18.unidata_version == "18.0.0"
    emoji = set(regex.findall(r"\p{Extended_Pictographic}", "".join(CHARACTERS)))
    classes_18 = classes(unicode_18, emoji)
    tables = {
        "CLASSES_18": as_runs(classes_18),
        "CLASSES_14": as_runs(differences(classes(unicode_14), classes_18)),
        "COMPATIBLE_18": as_map(compatible(), compatible_form),
        "LOWER_18": as_map(lower(), str.lower),
        "UNACCENTED_18": as_map(unaccented(), base_letter),
        "NEWER_18": as_ranges(newer()),
        "COMBINING_18": as_ranges(combining()),
    }
    with TARGET.open("w") as file:
        file.write(HEADER)
        for name, entries in tables.items():
            lines = textwrap.fill(" ".join(entries), 88, break_on_hyphens=False)
            file.write(f'\n{name} = """\n{lines}\n"""\n')


if __name__ == "__main__":
    main()
