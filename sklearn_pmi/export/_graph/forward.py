"""Texts to rows or logits: the twins of ``Model.transform`` and ``Head.logits``.

Texts go through in blocks. That bounds the memory, and a block's counts are few enough
for a dense table, so that each sum over words is one product of matrices.
"""

from typing import NamedTuple

import numpy as np

from ..._model.head import Head
from ..._model.keyed_rows import KeyedRows
from ..._model.model import Model
from ..._model.scores import LabelScores
from ..._model.table import Table
from ..._text import numbering_kernel
from ..._text.rules import rules_of
from .builder import Tensor
from .characters import END, code_points
from .hashes import Pieces, hash_pairs, hash_pieces, hash_words, random_rows
from .stop_runs import in_runs
from .strings import Strings, translate
from .tables import KeyIndex, take_rows
from .tokens import tokenize

_BLOCK = 32  # texts; more would spread the cost of a node, but widen the dense table


class _Block(NamedTuple):
    """A block of texts, over the distinct words that they hold."""

    words: Strings
    keys: Tensor  # 0 for a word that counts for nothing, and for the end of a text
    counts: Tensor  # words x texts
    token_keys: Tensor  # each token's key,
    texts: Tensor  # its text,
    is_end: Tensor  # and whether it stands for the end of that
    n_texts: Tensor


class _Words:
    """The words of a block in one table."""

    def __init__(self, block: _Block, table: KeyedRows) -> None:
        self.rows, self.index = table.rows, KeyIndex(block.keys.graph, table.keys)
        self.numbers = self.index.find(block.keys)
        self.is_unseen = self.numbers.equals(self.index.count)


def transform(texts: Tensor, model: Model) -> Tensor:
    """Give a row for each of a vector of strings: its logits, if there is a head."""
    n_texts = texts.size()
    texts = texts.join([""])[: n_texts.at_least(1)]  # so that no block is empty
    size = texts.size().at_most(_BLOCK)
    # skl2onnx orders nodes by their inputs, so this rests on all that the body uses.
    n_blocks = (texts.size() + size - 1) // size

    def one_block(i: Tensor, go_on: Tensor) -> list[Tensor]:
        start = i * size
        block = _read(texts[start : start + size], size, model)
        rows, known = _rows(block, model)
        if model.head is not None:
            rows = _logits(rows, _coverage(block, known), model.head)
        return [go_on, rows]

    (blocks,) = texts.graph.loop(n_blocks, one_block)
    width = len(model.head.bias) if model.head else model.width
    return blocks.reshape(-1, width)[:n_texts]


def _read(texts: Tensor, n_texts: Tensor, model: Model) -> _Block:
    tokens, is_end, roles = tokenize(code_points(texts), model.tokenizer)
    keys = hash_words(tokens).unless(is_end, 0)
    if runs := model.tokenizer.stop_runs():
        kept = (~in_runs(tokens, keys, runs, roles)).nonzero()
        tokens, keys, is_end = tokens.select(kept), keys[kept], is_end[kept]
    if ignored := model.table.ignored:
        hashes = numbering_kernel.hash_words(ignored).view(np.int64)
        keys = keys.unless(keys.is_in(hashes.tolist()), 0)
    firsts, ids = keys.unique()
    owners = is_end.cumsum(exclusive=True)
    counts = _count(ids, firsts.size(), owners, n_texts)
    words = tokens.select(firsts)
    return _Block(words, keys[firsts], counts, keys, owners, is_end, n_texts)


def _rows(block: _Block, model: Model) -> tuple[Tensor, Tensor]:
    """Give the rows, and how well each word is known."""
    table, scores = model.table.flattened(), model.scores
    if table.pooling == "sublinear":
        block = block._replace(counts=_damped(block.counts))
    words = _Words(block, table)
    if not scores:
        return _embed(block, table, words, _pieces(block, words.is_unseen, model))
    scored_words = _Words(block, scores)
    pieces = _pieces(block, words.is_unseen | scored_words.is_unseen, model)
    rows, known = _embed(block, table, words, pieces)
    scored, known = _score(block, scores, scored_words, pieces, known)
    return (rows * scores.dense_scale).join(scored, axis=1), known


def _coverage(block: _Block, known: Tensor) -> Tensor:
    """Give each text's mean of `known`. Symbols decide only where there is no word."""
    is_alnum = np.char.isalnum(np.arange(END, dtype=np.uint32).view("U1"))
    codes, owners, _ = block.words.unpack()
    letters = known.graph.runs(is_alnum)[codes].cast(bool).totals(owners, known.size())
    weights = known.like(1).where(letters > 0, 1e-12).unless(block.keys.equals(0), 0)
    total = _add_up(block.counts, weights.column())
    mean = _add_up(block.counts, (weights * known).column()) / total.at_least(1e-12)
    return mean.where(mean > 1e-9, 0)


def _logits(rows: Tensor, coverage: Tensor, head: Head) -> Tensor:
    codes = rows.graph.constant(head.codes).cast("f4")
    sums = rows.part(0, len(head.codes), axis=1) @ codes * head.steps + head.bias
    scores = rows.part(-len(head.bias), None, axis=1)
    return (sums + scores * head.slope) * coverage + head.offset


def _pieces(block: _Block, is_wanted: Tensor, model: Model) -> Pieces:
    chosen = (is_wanted & ~block.keys.equals(0)).nonzero()
    words = block.words.select(chosen)
    unaccented = rules_of(model.tokenizer.rules).unaccented
    keys, owners = hash_pieces(translate(words.unpack()[0], words.sizes, unaccented))
    return Pieces(keys, chosen[owners])


def _embed(
    block: _Block, table: Table, words: _Words, pieces: Pieces
) -> tuple[Tensor, Tensor]:
    """Give the table's rows, and how well it knows each word."""
    sums, known, is_new = _look_up(block, words, pieces)
    if (outside := table.outside) is not None and len(outside.keys):
        others = KeyIndex(sums.graph, outside.keys)
        places = others.values(outside.numbers, -1)[others.find(block.keys)]
        padded = np.pad(outside.vectors, [(0, 1), (0, 0)])
        vectors = sums.graph.constant(padded)[places]
        has_vector = words.is_unseen & (vectors.reduce("L1") > 0)
        centred = (_unit(vectors) if outside.is_unit else vectors) - outside.mean
        centred *= has_vector.cast("f4").column()
        sums += _add_up(block.counts, centred) @ outside.axes
        known = known.unless(has_vector, 1)

    is_sketched = words.is_unseen & (known > 0)
    chosen = is_sketched.nonzero()
    counts, keys = block.counts[chosen], block.keys[chosen]
    sketch = _add_up(counts, random_rows(keys, table.width)) * table.signature
    if width := table.exact_width:
        new = (is_new & is_sketched[pieces.words]).nonzero()
        of_pieces = random_rows(pieces.keys[new], width)
        exact = _add_up(block.counts[pieces.words[new]], of_pieces) * table.exact_piece
        exact += _add_up(counts, random_rows(keys, width)) * table.exact_word
        sketch += exact.apply("Pad", [0, table.width - width, 0, 0])
    sums += sketch if table.rotation is None else sketch @ table.rotation
    if table.pooling == "mean":
        sums /= _add_up(block.counts, (known > 0).cast("f4").column()).at_least(1)
    return _unit(sums) if table.unit else sums, known


def _score(
    block: _Block, scores: LabelScores, words: _Words, pieces: Pieces, known: Tensor
) -> tuple[Tensor, Tensor]:
    """Give the scores, and how well either table knows each word."""
    keys = hash_pairs(block.token_keys, block.is_end, block.texts, block.n_texts)
    index, numbers = words.index, words.numbers
    pairs = index.find(keys)
    firsts, ids = pairs.unique()
    pairs = pairs[firsts]
    counts = _damped(_count(ids, firsts.size(), block.texts, block.n_texts))
    sums, known_here, _ = _look_up(block, words, pieces, (pairs, counts))
    known = known.at_least(known_here)
    is_counted = (known > 0).join(pairs < index.count)
    squares = index.values(scores.squares[:-1], scores.squares[-1])[numbers.join(pairs)]
    counts = block.counts.join(counts)
    totals = _add_up(counts * counts, squares.where(is_counted, 0).column())
    return sums / totals.at_least(1).apply("Sqrt") + scores.bias, known


def _look_up(
    block: _Block, words: _Words, pieces: Pieces, *more: tuple[Tensor, Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """Add up each word's own row, or else those of its pieces.

    Also give each word's coverage, which is 0 if not even a piece has a row, and mark
    the pieces that the table lacks together with their words. `more` has the numbers
    and counts of other rows to add, so that the table is read once.
    """
    index, numbers = words.index, words.numbers
    of_pieces, stands_in = index.find(pieces.keys), words.is_unseen[pieces.words]
    used = (stands_in & (of_pieces < index.count)).nonzero()
    owners = pieces.words[used]
    selected = numbers.join(of_pieces[used], *(x for x, _ in more))
    counts = block.counts.join(block.counts[owners], *(x for _, x in more))
    hits, n_pieces = (
        (x >= 0).totals(x, numbers.size()).cast("f4") for x in (owners, pieces.words)
    )
    share = hits / (n_pieces + 1)
    sums = _add_up(counts, take_rows(index, words.rows, selected))
    is_new = stands_in & of_pieces.equals(index.count)
    return sums, (share * share).where(words.is_unseen, 1), is_new


def _count(ids: Tensor, n_ids: Tensor, texts: Tensor, n_texts: Tensor) -> Tensor:
    """Give a table of ids x texts."""
    counts = (ids >= 0).totals(ids * n_texts + texts, n_ids * n_texts).cast("f4")
    return counts.apply("Reshape", n_ids.reshape(1).join(n_texts.reshape(1)))


def _damped(counts: Tensor) -> Tensor:
    return counts.at_least(1).apply("Log") + counts.at_most(1)


def _add_up(counts: Tensor, rows: Tensor) -> Tensor:
    return counts.apply("Transpose") @ rows


def _unit(rows: Tensor) -> Tensor:
    lengths = rows.reduce("L2").column()
    return rows / lengths.where(lengths > 0, 1)
