"""Word vectors from the Wikipedia corpus, beside word2vec's and fastText's."""

from common import (
    WORD_COLUMNS,
    our_vectors,
    parse_arguments,
    print_header,
    print_row,
    tokenise,
    wikipedia,
    word_scores,
)
from peers import PEERS, cached


def main() -> None:
    options = parse_arguments(__doc__)
    texts = wikipedia(options.data)
    print_header("", *WORD_COLUMNS)
    print_row("sklearn-pmi", *word_scores(our_vectors(texts), options.data))
    for peer, title in PEERS.items():
        vectors = cached(peer, options.cache / "wikipedia", lambda: tokenise(texts))
        print_row(title, *word_scores(vectors, options.data))


if __name__ == "__main__":
    main()
