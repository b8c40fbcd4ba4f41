"""A Rules record as a tokenizer.json, for the library ``tokenizers``.

We split a text and then normalise its tokens. That format normalises first, by NFKC, so
the characters whose normal form would move a token's bounds are seen to beforehand.
"""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from .._text.code_points import compatible_form
from .._text.normal_form import TableForm
from .._text.rules import Role, Rules, rules_of
from .._text.tokenize import Tokenizer
from .._text.vocabulary import columns_of

UNKNOWN = "[UNK]"
# These fence off a symbol that NFKC changes, so that Nike™ does not become one word.
_OPEN, _CLOSE = "\x02", "\x03"


def vocabulary(options: Tokenizer, words: Collection[str]) -> dict[str, list[str]]:
    """Give each token of the format, with the words of ours that it stands for."""
    rules = rules_of(options.rules)
    tokens = {word: [word] for word in words}
    if options.symbols:
        for word in _runs(rules, words):
            tokens[word] = [x for x in (word[0], word) if x in tokens]
        for form in map(options.fold, map(chr, _changed_symbols(rules))):
            tokens |= {_OPEN + form: [form]} if form in tokens else {}
    return tokens


def describe(options: Tokenizer, tokens: Collection[str]) -> dict[str, Any]:
    """Give the content of a tokenizer.json that old and new readers load."""
    pattern = {"Regex": _pattern(options, tokens)}
    splitter = {"type": "Split", "behavior": "Removed", "invert": True}
    normalizers = _normalizers(options, set().union(*tokens))
    vocab = columns_of([UNKNOWN, *tokens])
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": splitter | {"pattern": pattern},
        "model": {"type": "WordLevel", "vocab": vocab, "unk_token": UNKNOWN},
    } | dict.fromkeys(["truncation", "padding", "post_processor", "decoder"])


def _normalizers(options: Tokenizer, alphabet: set[str]) -> list[dict[str, Any]]:
    rules = rules_of(options.rules)
    form, letter = rules.normal_form, _of_roles(rules, Role.LETTER, Role.UNSPACED)
    solid = _of_roles(rules, Role.LETTER, Role.MARK)
    runs = rules.respeller.table if rules.respeller else {}
    before = _grouped(runs, alphabet) | {
        f"{_of_roles(rules, Role.INVISIBLE)}|[{_OPEN}{_CLOSE}]": "",
        f"(?<={solid}){_of_roles(rules, Role.APOSTROPHE)}(?={letter})": "'",
    }
    if rules.id_lists:  # each match goes on from the last, once the text is such a list
        before[r"(?:\A(?=\s*[0-9,]+\s*\z)|\G(?!\A))[^,]*\K,(?=[0-9])"] = ", "
    if symbols := _changed_symbols(rules):
        before[f"(?={_one_of(symbols)})"] = _OPEN
        before[f"(?<={_one_of(symbols)})"] = _CLOSE
    if isinstance(form, TableForm):
        for sign in sorted({new[1] for new in form.pairs.values() if len(new) > 1}):
            pairs = [old for old, new in form.pairs.items() if new[1:2] == sign]
            digits, figures = (_one_of(ord(x[i]) for x in pairs) for i in (0, 1))
            before[f"(?<={digits})(?={figures})"] = sign
        name, after = "NFKC", _grouped(_beyond_nfkc(form), alphabet)
    else:
        name, after = form.form, {**form.after_lower, **form.replacements}
    if options.lowercase:  # Python gives a final sigma its own form
        after[r"(?<=\p{Greek})σ(?![\p{L}])"] = "ς"
    kinds = [name] + ["Lowercase"] * bool(options.lowercase)
    return [
        # Before version 1, the library panics at an insertion at the very start.
        {"type": "Prepend", "prepend": " "},
        *_replacing(before),
        *({"type": x} for x in kinds),
        *_replacing(after),
    ]


def _grouped(changes: Mapping[str, str], alphabet: set[str]) -> dict[str, str]:
    """Give one pattern for each replacement, those of the longest runs first.

    Each costs a pass over every text, so those of a script that no token has are left
    out.
    """
    blocks = {ord(x) >> 7 for x in alphabet} | {0}
    olds: dict[tuple[int, str], list[str]] = {}
    for old, new in changes.items():
        if ord(new[0]) >> 7 in blocks:
            olds.setdefault((-len(old), new), []).append(old)
    return {"|".join(olds[key]): key[1] for key in sorted(olds)}


def _beyond_nfkc(form: TableForm) -> dict[str, str]:
    """Give the replacements that our tables make, and that NFKC does not."""
    singles = {chr(code): new for code, new in form.cased.items() if new}
    return {
        old: new
        for old, new in (singles | dict(form.pairs)).items()
        if unicodedata.is_normalized("NFKC", old)
    }


def _pattern(options: Tokenizer, tokens: Collection[str]) -> str:
    rules, cjk = rules_of(options.rules), options.tokenizer == "cjk"
    letter = _of_roles(rules, Role.LETTER, Role.FIGURE if cjk else Role.UNSPACED)
    alphabetic, digit = _of_roles(rules, Role.LETTER), _of_roles(rules, Role.DIGIT)
    mark, hebrew = _of_roles(rules, Role.MARK), "[\u05d0-\u05ea]"
    inner = [letter, mark, f"['\u200c\u200d](?={letter})"]
    if codes := _with_roles(rules, Role.INNER):
        others = _one_of(set(codes) - {ord('"')})
        inner += [f"{others}(?={alphabetic})", f'(?<={hebrew})"(?={hebrew})']
    if codes := _with_roles(rules, Role.POINT):
        others = _one_of(set(codes) - {ord(",")})
        inner += [rf"(?<={digit})(?:{others}(?={digit})|\+(?=\d/\d))"]
        # Thousands, or the only comma of a number.
        inner += [r"(?<=\d),(?=\d{3}(?:,\d{3})*(?!,?\d))"]
        inner += [r"(?<=\d)(?<!\d,\d)(?<!\d,\d\d)(?<!\d,\d\d\d),(?=\d+(?!,?\d))"]

    patterns = []
    if rules.elided:
        vowel = _one_of(map(ord, rules.vowels))
        patterns += [f"(?i:{'|'.join(rules.elided)})(?='{vowel})"]
    patterns += [f"{letter}(?:{'|'.join(inner)})*"]
    patterns += [f"{_of_roles(rules, Role.UNSPACED)}{mark}*"] * cjk
    fenced = f"{_OPEN}[^{_CLOSE}]*"
    return "|".join([fenced, *patterns, *_symbols(rules, tokens) * options.symbols])


def _symbols(rules: Rules, tokens: Collection[str]) -> list[str]:
    symbol = _of_roles(rules, Role.APOSTROPHE, Role.FLAG)
    if not rules.sequences:
        return [symbol]
    emoji, flag = _of_roles(rules, Role.EMOJI), _of_roles(rules, Role.FLAG)
    marks = (Role.MARK, Role.TAG, Role.TONE)
    tail = _one_of(code for role in marks for code in _with_roles(rules, role))
    # A known run is one token. Of another, the last symbol alone is kept.
    runs = [(_one_of([ord(run[0])]), len(run)) for run in _runs(rules, tokens)]
    return [
        *(f"(?<!{x}){x}{{{size}}}(?!{x})" for x, size in runs),
        f"{flag}{{2}}",
        f"{emoji}{tail}*(?:\u200d{emoji}{tail}*)+",
        rf"({symbol})(?!\1){tail}*",
    ]


def _runs(rules: Rules, words: Iterable[str]) -> list[str]:
    return [
        word
        for word in words
        if rules.sequences and len(word) > 1 and not word.strip(word[0])
        if Role.APOSTROPHE <= rules.roles[ord(word[0])] < Role.FLAG
    ]


def _changed_symbols(rules: Rules) -> list[int]:
    """List the symbols that NFKC would turn into letters, digits or several symbols."""
    if getattr(rules.normal_form, "form", "NFKC") != "NFKC":
        return []
    symbols = set(map(chr, _with_roles(rules, Role.APOSTROPHE, Role.FLAG)))
    return sorted(ord(x) for x in symbols if compatible_form(x) not in symbols)


def _replacing(changes: dict[str, str]) -> list[dict[str, Any]]:
    return [
        {"type": "Replace", "pattern": {"Regex": old}, "content": new}
        for old, new in changes.items()
    ]


def _with_roles(rules: Rules, first: Role, last: Role | None = None) -> list[int]:
    wanted = (rules.roles >= first.value) & (rules.roles <= (last or first).value)
    return list(np.flatnonzero(wanted).tolist())


def _of_roles(rules: Rules, first: Role, last: Role | None = None) -> str:
    return _one_of(_with_roles(rules, first, last))


def _one_of(codes: Iterable[int]) -> str:
    """Give a regular expression for any of some characters."""
    ordered = np.unique(np.fromiter(codes, np.int64))
    spans = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return "[" + "".join(rf"\x{{{x[0]:x}}}-\x{{{x[-1]:x}}}" for x in spans) + "]"
