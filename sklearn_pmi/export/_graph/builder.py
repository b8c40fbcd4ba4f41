"""Write an ONNX graph as one writes NumPy: each operation on a Tensor adds a node."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, zip_longest
from typing import Any, TypeAlias

import numpy as np

from ..._runtime.extras import import_extra
from ..._runtime.types import Array

OPSETS = {"": 18, "ai.onnx.ml": 3, "com.microsoft": 1}
_DOMAINS = {"LabelEncoder": "ai.onnx.ml"}
_DOMAINS |= dict.fromkeys(["Tokenizer", "MurmurHash3"], "com.microsoft")
_IR_VERSION = 8  # that of these operators, so that older runtimes open the file
_MOST_BYTES = 2_000_000_000
_LAST = 2**62  # a slice's stop that is past any end

Step: TypeAlias = Callable[..., Any]


class Graph:
    """Nodes and constants, whose names all start with `prefix`."""

    def __init__(self, prefix: str) -> None:
        self.onnx = import_extra("onnx", "export")
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names = (f"{prefix}{i:x}" for i in count())
        self._known: dict[Any, Tensor] = {}
        self._n_bytes = 0

    def constant(self, value: Any, dtype: Any = None) -> "Tensor":
        """Give a value as a tensor. An integer of 64 unsigned bits wraps around."""
        if isinstance(value, Tensor):
            return value
        if isinstance(value, int) and value >= 2**63:
            value -= 2**64
        array = np.asarray(value, dtype)
        if dtype is None and array.dtype.kind == "i" and not hasattr(value, "dtype"):
            array = array.astype(np.int64)  # which is not NumPy 1's choice on Windows
        is_small = array.size < 1000 and array.dtype != object
        key = (array.dtype, array.shape, array.tobytes()) if is_small else object()
        if key not in self._known:
            self._n_bytes += array.nbytes
            if self._n_bytes > _MOST_BYTES:
                raise ValueError(
                    "This model is larger than the 2 GB that an ONNX file can hold. "
                    "Compress it, or fit it with fewer terms or components."
                )
            tensor = self._known[key] = self._new(array.dtype)
            self.constants.append(self.onnx.numpy_helper.from_array(array, tensor.name))
        return self._known[key]

    def node(
        self, kind: str, inputs: Sequence[Any], dtypes: Sequence[Any], **attributes: Any
    ) -> list["Tensor"]:
        """Add a node that has an output of each of `dtypes`."""
        names = ["" if x is None else self.constant(x).name for x in inputs]
        outputs = [self._new(dtype) for dtype in dtypes]
        attributes["domain"] = _DOMAINS.get(kind)
        make = self.onnx.helper.make_node
        self.nodes.append(make(kind, names, [x.name for x in outputs], **attributes))
        return outputs

    def include(self, proto: Any, inputs: list["Tensor"]) -> list["Tensor"]:
        """Add the nodes of another model, and give its outputs for these inputs."""
        inner = self.onnx.compose.add_prefix_graph(proto.graph, f"{next(self._names)}.")
        for given, taken in zip(inputs, inner.input, strict=True):
            given.named(taken.name)
        self.nodes += inner.node
        self.constants += inner.initializer
        # What is computed further is float32. Labels are only passed on.
        return [Tensor(self, x.name, "f4") for x in inner.output]

    def model(self, inputs: list[Any], outputs: list["Tensor"]) -> Any:
        """Give the graph as ONNX's model, leaving the types of its outputs open."""
        helper = self.onnx.helper
        ends = [helper.make_empty_tensor_value_info(x.name) for x in outputs]
        return helper.make_model(
            helper.make_graph(self.nodes, "model", inputs, ends, self.constants),
            opset_imports=[helper.make_opsetid(*item) for item in OPSETS.items()],
            ir_version=_IR_VERSION,
        )

    def loop(self, limit: "Tensor", step: Step, *states: Any) -> list["Tensor"]:
        """Call ``step(i, true, *states)`` up to `limit` times.

        It gives whether to go on, the new states, and then any values to stack.
        """
        inputs = [limit, *map(self.constant, [True, *states])]
        body, dtypes = self._body(step, inputs, [[], []], [[]])
        return self.node("Loop", inputs, dtypes[1:], body=body)

    def if_any(self, places: "Tensor", step: Step, *states: Any) -> list["Tensor"]:
        """Give ``step(*states)``, or the states at no cost if `places` is empty."""
        times = places.size().at_most(1)
        return self.loop(times, lambda _, go_on, *x: [go_on, *step(*x)], *states)

    def scan(self, step: Step, state: "Tensor", rows: "Tensor") -> "Tensor":
        """Stack the states that ``step(state, row)`` gives, row after row."""
        vectors = [[None]] * 2
        body, dtypes = self._body(
            lambda *x: [step(*x)] * 2, [state, rows], vectors, vectors
        )
        return self.node("Scan", [state, rows], dtypes, body=body, num_scan_inputs=1)[1]

    def zeros(self, size: "Tensor", dtype: Any = np.int64) -> "Tensor":
        return self.constant(0, dtype).apply("Expand", size.reshape(1))

    def packed(self, numbers: Sequence[int]) -> "Tensor":
        """Store numbers that are not negative, each in the few bytes that it needs."""
        tensor, kind = self._new(np.int32), self.onnx.TensorProto.INT32
        make = self.onnx.helper.make_tensor
        self.constants.append(make(tensor.name, kind, [len(numbers)], numbers))
        return tensor

    def runs(self, table: Array) -> "Tensor":
        """Store a long table of bytes by its changes. The runtime expands it once."""
        steps = np.diff(table.astype(np.int16), prepend=np.int16(0))
        places = np.flatnonzero(steps).astype(np.int32)
        zeros = self.zeros(self.constant(len(table)), np.int32)
        changes = zeros.put(places, self.constant(steps[places]).cast(np.int32))
        return changes.cumsum().cast(np.uint8)

    def _body(
        self, step: Step, like: list["Tensor"], *shapes: list[Any]
    ) -> tuple[Any, list[Any]]:
        """Give a subgraph, which may use the tensors around it, and its output types.

        `shapes` has those of its first inputs, and those of its first outputs.
        """
        outer, self.nodes = self.nodes, []
        inputs = [self._new(x.dtype) for x in like]
        outputs = [x.apply("Identity") for x in step(*inputs)]
        nodes, self.nodes = self.nodes, outer
        ends = (
            [x.describe(shape) for x, shape in zip_longest(side, known)]
            for side, known in zip((inputs, outputs), shapes, strict=True)
        )
        body = self.onnx.helper.make_graph(nodes, next(self._names), *ends)
        return body, [x.dtype for x in outputs]

    def _new(self, dtype: Any) -> "Tensor":
        return Tensor(self, next(self._names), dtype)


def _binary(
    kind: str, of_booleans: str = "", result: Any = None
) -> Callable[["Tensor", Any], "Tensor"]:
    def operate(self: "Tensor", other: Any) -> "Tensor":
        chosen = of_booleans if of_booleans and self.dtype == bool else kind
        return self.apply(chosen, self.like(other), dtype=result)

    return operate


class Tensor:
    """A value in a graph. Hashes are int64, whose sums and products wrap around."""

    def __init__(self, graph: Graph, name: str, dtype: Any) -> None:
        self.graph, self.name, self.dtype = graph, name, np.dtype(dtype)

    __add__, __sub__, __mul__ = _binary("Add"), _binary("Sub"), _binary("Mul")
    __truediv__ = __floordiv__ = _binary("Div")  # of integers that are not negative
    __mod__, __matmul__ = _binary("Mod"), _binary("MatMul")
    __and__, __or__ = _binary("BitwiseAnd", "And"), _binary("BitwiseOr", "Or")
    __xor__ = _binary("BitwiseXor")
    __lt__, __le__ = _binary("Less", result=bool), _binary("LessOrEqual", result=bool)
    __gt__ = _binary("Greater", result=bool)
    __ge__ = _binary("GreaterOrEqual", result=bool)
    equals = _binary("Equal", result=bool)
    at_least, at_most = _binary("Max"), _binary("Min")

    def __invert__(self) -> "Tensor":
        return self.apply("Not")

    def __rshift__(self, bits: Any) -> "Tensor":
        """Shift zeros in, whatever the sign."""
        kind = f"u{self.dtype.itemsize}"
        bits = self.graph.constant(bits, kind).cast(kind)
        shifted = self.cast(kind).apply("BitShift", bits, direction="RIGHT")
        return shifted.cast(self.dtype)

    def __getitem__(self, index: Any) -> "Tensor":
        """Take a slice or some entries, along the first axis."""
        if isinstance(index, slice):
            return self.part(index.start or 0, index.stop)
        return self.apply("Gather", index)

    def apply(
        self, kind: str, *others: Any, dtype: Any = None, **attributes: Any
    ) -> "Tensor":
        """Add a node with this as its first input, and one output."""
        dtypes = [self.dtype if dtype is None else dtype]
        return self.graph.node(kind, [self, *others], dtypes, **attributes)[0]

    def named(self, name: str) -> "Tensor":
        copy = self.apply("Identity")
        copy.name = self.graph.nodes[-1].output[0] = name
        return copy

    def like(self, value: Any) -> "Tensor":
        return self.graph.constant(value, self.dtype)

    def describe(self, shape: Sequence[int | str | None] | None = None) -> Any:
        helper = self.graph.onnx.helper
        kind = helper.np_dtype_to_tensor_dtype(self.dtype)
        return helper.make_tensor_value_info(self.name, kind, shape)

    def cast(self, dtype: Any) -> "Tensor":
        if self.dtype == dtype:
            return self
        kind = self.graph.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.apply("Cast", dtype=dtype, to=kind)

    def reshape(self, *shape: int) -> "Tensor":
        """A 0 in `shape` keeps the size of that axis."""
        return self.apply("Reshape", shape)

    def column(self) -> "Tensor":
        """Add an axis of size 1 at the end."""
        return self.apply("Unsqueeze", [-1])

    def part(self, start: Any, stop: Any, axis: int = 0) -> "Tensor":
        stop = _LAST if stop is None else stop
        ends = [x.reshape(1) if isinstance(x, Tensor) else [x] for x in (start, stop)]
        return self.apply("Slice", *ends, [axis])

    def join(self, *others: Any, axis: int = 0) -> "Tensor":
        return self.apply("Concat", *map(self.like, others), axis=axis)

    def size(self) -> "Tensor":
        return self.apply("Size", dtype=np.int64)

    def positions(self) -> "Tensor":
        return self.graph.constant(0).apply("Range", self.size(), 1)

    def between(self, low: int, high: int) -> "Tensor":
        return (self >= low) & (self <= high)

    def where(self, condition: "Tensor", otherwise: Any) -> "Tensor":
        """Keep the entries at which `condition` holds, and replace the others."""
        return condition.apply("Where", self, self.like(otherwise), dtype=self.dtype)

    def unless(self, condition: "Tensor", instead: Any) -> "Tensor":
        """Replace the entries at which `condition` holds."""
        return self.like(instead).where(condition, self)

    def nonzero(self) -> "Tensor":
        return self.apply("NonZero", dtype=np.int64).reshape(-1)

    def last(self) -> "Tensor":
        """Give at each position the last true one so far. The first must be true."""
        return self.nonzero()[self.cumsum() - 1]

    def argsort(self) -> "Tensor":
        """Equal entries keep their order."""
        inputs, dtypes = [self, self.size().reshape(1)], [self.dtype, np.int64]
        return self.graph.node("TopK", inputs, dtypes, largest=0)[1]

    def cumsum(self, *, exclusive: bool = False) -> "Tensor":
        numbers = self.cast(np.int64) if self.dtype.itemsize == 1 else self
        return numbers.apply("CumSum", 0, exclusive=int(exclusive))

    def reduce(self, kind: str, axis: int = 1) -> "Tensor":
        """Take the Sum, Min, Max, L1 or L2."""
        # Before onnxruntime 1.32, a negative axis of an empty tensor is not reduced.
        return self.apply(f"Reduce{kind}", [axis], keepdims=0)

    def before(self) -> "Tensor":
        """Give at each position the entry before it. The first has the last."""
        return self[-1:].join(self[:-1])

    def after(self, n: int = 1) -> "Tensor":
        """Give at each position the entry n places on, or zero past the end."""
        return self.join([0] * n)[n:]

    def put(self, places: Any, values: "Tensor") -> "Tensor":
        return self.apply("ScatterElements", places, values)

    def totals(self, groups: "Tensor", n_groups: "Tensor") -> "Tensor":
        """Add up the entries of each group."""
        numbers = self.cast(np.int64) if self.dtype == bool else self
        zeros = self.graph.zeros(n_groups, numbers.dtype)
        # ScatterND would add on several threads, which lose each other's sums.
        return zeros.apply("ScatterElements", groups, numbers, reduction="add")

    def unique(self) -> tuple["Tensor", "Tensor"]:
        """Give a position of each distinct value, and each entry's number for it."""
        _, firsts, numbers = self.graph.node("Unique", [self], [np.int64] * 3)
        return firsts, numbers

    def mapped(self, table: Mapping[Any, int], default: int) -> "Tensor":
        """Look each entry, a number or a string, up in a small table."""
        is_text = self.dtype == object
        table = table or {"" if is_text else 0: default}
        return self.apply(
            "LabelEncoder",
            dtype=np.int64,
            values_int64s=list(table.values()),
            default_int64=default,
            **{"keys_strings" if is_text else "keys_int64s": list(table)},
        )

    def looked_up(self, table: Mapping[int, int]) -> "Tensor":
        """As `mapped` with a default of 0, in half the bytes, for small keys.

        The runtime expands the table once, to an entry for each number up to its last.
        """
        graph, keys = self.graph, sorted(table)
        places = graph.packed(np.diff([0, *keys]).tolist()).cumsum()
        zeros = graph.zeros(graph.constant(keys[-1] + 2), np.int32)
        values = zeros.put(places, graph.packed([table[key] for key in keys]))
        return values[self.at_most(keys[-1] + 1)].cast(np.int64)

    def is_in(self, values: Sequence[int | str]) -> "Tensor":
        return self.mapped(dict.fromkeys(values, 1), 0).cast(bool)


def hstack(tables: Iterable[Tensor]) -> Tensor:
    first, *others = tables
    return first.join(*others, axis=1)
