"""Put an estimator's Model into a file or a pickle, and take it out again."""

import copy
import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from .._io.archive import load_archive, save_archive, write_archive
from .._model.compression import compress
from .._model.model import Model
from .._runtime.checks import check_integer, check_real
from .._runtime.types import FilePath, fields_of
from .._text.documents import as_tokens
from .._text.rules import rules_of
from .._text.tokenize import Tokenizer
from .._word_vectors.vectors import WordVectors
from .text_model import TextModel

Self = TypeVar("Self", bound="SavedModel")

SOURCES = ("align_to", "vectors", "pretrained")  # the models that a fit takes in


class SavedModel(TextModel):
    """A TextModel that has a file of its own, and can be compressed to fit one."""

    _kind: ClassVar[str]  # its name in a file

    def compress(self: Self, megabytes: float = 4) -> Self:
        """Give a smaller copy of this estimator, whose rows are close to its own.

        It has the same columns, so a classifier that was fitted on this one serves it.
        The rows that documents use most keep 8 bits a column, others fewer, and the
        least used go. It stays that small in memory, and has no held-out scores.

        Parameters
        ----------
        megabytes : float, default=4
            The most that its saved file may take, in millions of bytes.
        """
        check_real("megabytes", megabytes, high=1e6, open_low=True)
        twin = copy.copy(self)

        def size_of(models: list[Model]) -> int:
            (twin._fitted,), file = models, io.BytesIO()
            write_archive(file, self._kind, twin._file_fields())
            return file.tell()

        (small,) = compress([self._model], float(megabytes), size_of)
        twin._shrink(small)
        return twin

    def save(self, path: FilePath) -> None:
        """Write an ``.npz`` file that holds no pickle.

        A failure leaves an earlier file at `path` whole. The file has all that a table
        of `vectors` or a `pretrained` model gives. It leaves out `align_to`, whose
        rotation is in the rows, and the counts of ``partial_fit``. It cannot hold a
        function, which :meth:`load` asks for again.
        """
        save_archive(path, self._kind, self._file_fields())

    @classmethod
    def load(cls: type[Self], path: FilePath, **functions: Any) -> Self:
        """Read a file that :meth:`save` wrote.

        Parameters
        ----------
        path : str or path
        **functions
            Each of `vectors`, `tokenizer` and `preprocessor` that was a function when
            the model was saved, as in ``load(path, vectors=model.encode)``.
        """

        def build(fields: dict[str, Any]) -> tuple[Self, list[str]]:
            needed = list(fields["functions"])
            given = {n: functions[n] for n in needed if callable(functions.get(n))}
            return cls._from_file(fields, given), needed

        self, needed = load_archive(path, cls._kind, build)
        for name in needed:
            if not callable(functions.get(name)):
                raise ValueError(
                    f"{path} was fitted with a function as {name}, which a file cannot "
                    f"hold. Give it again: {cls.__name__}.load(path, {name}=...)."
                )
        if extra := sorted(set(functions) - set(needed)):
            raise TypeError(
                f"{path} was fitted with no function as {extra[0]}; leave it out."
            )
        return self

    def _shrink(self, model: Model) -> None:
        """Become what a file of this model would give, with nothing of its sources."""
        self._fitted = model
        fields, own = self._file_fields(), self.get_params(deep=False).items()
        functions = {name: getattr(self._source, name) for name in fields["functions"]}
        small = self._from_file(fields, functions)
        small.set_params(**{name: x for name, x in own if name not in SOURCES})
        self.__dict__ = small.__dict__

    def _file_fields(self) -> dict[str, Any]:
        model, seen = self._model, vars(self)
        if changed := self._changed_settings():
            raise ValueError(
                f"{' and '.join(changed)} changed after the fit, so a file would read "
                "text otherwise than this model does. Set it back, or fit again."
            )
        parameters = self._source.get_params(deep=False)
        names = seen.get("feature_names_in_")
        header = {
            "parameters": self._plain_parameters(),
            "functions": [name for name, x in parameters.items() if callable(x)],
            "rules": self._rules,
            "column_name": self._column_name,
            "n_features_in": seen.get("n_features_in_"),
            "feature_names_in": None if names is None else list(names),
            "input_kind": seen.get("_input_kind"),
        }
        return header | model.fields()

    def _plain_parameters(self) -> dict[str, Any]:
        parameters = self.get_params(deep=False)
        return {name: _as_json(name, value) for name, value in parameters.items()}

    @classmethod
    def _from_file(
        cls: type[Self], fields: dict[str, Any], functions: dict[str, Any]
    ) -> Self:
        self = cls(**fields["parameters"] | functions)
        check_integer("rules", fields["rules"], 2)
        rules_of(fields["rules"])
        self._rules, self._column_name = fields["rules"], fields["column_name"]
        names = fields["feature_names_in"]
        seen = {
            "n_features_in_": fields["n_features_in"],
            "feature_names_in_": names and np.array(names, object),
            "_input_kind": fields["input_kind"],
        }
        self.__dict__.update({name: x for name, x in seen.items() if x is not None})
        self._fitted = Model.of(fields, self._tokenizer())
        self._fitted.check()
        if (outside := self._fitted.table.outside) and outside.words:
            self.vectors = WordVectors(outside.words, outside.vectors)
        return self

    def _store(self, state: dict[str, Any]) -> None:
        if "_fitted" in state:
            state["_fitted"] = self._model.fields()
            state["_fitted"]["text_settings"] = self._changed_settings()

    def _restore(self) -> None:
        if fields := vars(self).get("_fitted"):
            settings = fields.get("text_settings", {})
            tokenizer = replace(self._source._tokenizer(), **settings)
            self._fitted = Model.of(fields, tokenizer)

    def _changed_settings(self) -> dict[str, Any]:
        """Give those of the fit's settings for text that ``set_params`` has changed."""
        now, fitted = self._source._tokenizer(), fields_of(self._model.tokenizer)
        return {name: x for name, x in fitted.items() if x != getattr(now, name)}


def _as_json(name: str, value: Any) -> Any:
    """Give a parameter as a file holds it. A function or a model becomes None."""
    if name in SOURCES:
        return None
    if name == "stop_words" and not isinstance(value, str | None):
        return as_tokens(value)
    if isinstance(value, Mapping):  # as pairs, since JSON's keys are only strings
        return [[_as_json("", x) for x in pair] for pair in value.items()]
    if name == "token_pattern":
        return Tokenizer(token_pattern=value).settings()[name]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | float):
        return value
    # A splitter must not turn into plain folds in silence, since those could leak.
    return "a splitter, which was not saved: set it again" if name == "cv" else None
