"""Running a saved network with ONNX Runtime, without PyTorch."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wakeline.learning.examples import Inputs, batch_of

_STARTING = threading.Lock()


class OnnxModel:
    """An ONNX graph as a function of arrays. Thread-safe and picklable.

    Each call uses one core, because the parts of the input already run on a thread each.
    ``padded`` has the meaning that it has in ``Examples``.
    """

    def __init__(self, graph: bytes, *, batch_size: int = 128, padded: bool = False) -> None:
        self.graph = graph
        self.batch_size = batch_size
        self.padded = padded
        self._session: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_session": None}

    def __call__(self, *inputs: NDArray[Any]) -> NDArray[np.float32]:
        """The graph's first output, (examples, outputs), for inputs with one row an example."""
        session = self.start()._session
        names = [argument.name for argument in session.get_inputs()]
        first = session.get_outputs()[0]
        outputs = np.empty((len(inputs[0]), first.shape[1]), dtype=np.float32)
        for rows in self._batches(inputs):
            feed = dict(zip(names, batch_of(inputs, rows, self.padded), strict=True))
            outputs[rows] = session.run([first.name], feed)[0]
        return outputs

    def start(self) -> OnnxModel:
        """Compile the graph now, not at the first call. ValueError means that it is damaged."""
        with _STARTING:
            if self._session is None:
                self._session = _open_session(self.graph)
        return self

    def _batches(self, inputs: Inputs) -> Iterator[NDArray[np.int64]]:
        """Row indices. Padded examples are grouped by length, which leaves no padding."""
        lengths = inputs[1] if self.padded else np.zeros(len(inputs[0]))
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            yield from np.split(rows, range(self.batch_size, len(rows), self.batch_size))


def _open_session(graph: bytes) -> Any:
    import onnxruntime

    # Builds that trace through Windows itself ignore the variable that `wakeline` sets.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions; do not print them too
    try:
        return onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base class
        raise ValueError("not a usable ONNX graph") from error
